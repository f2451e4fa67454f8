#pragma once

#include "corelib/natives.hpp"

// Which assembly a version or a file stands for, by CoreCLR's rules.

namespace kiln::corelib {

/// Whether the assembly has this four-part version or a later one. A part of 0xFFFF, and those after it, match any.
bool satisfies(const types::Assembly& assembly, const uint16_t* version);

// A context holds one assembly of each name. These return the one that it has if that is the same build, and otherwise
// throw `FileLoadException`. The default context also returns the application's or framework's own if that is no older,
// and, as CoreCLR does, one that the program added if that is older.

types::Assembly* load_named_file(Thread& thread, const std::string& path, types::LoadContext context);
types::Assembly* load_given_bytes(Thread& thread, metadata::Bytes bytes, types::LoadContext context);

}  // namespace kiln::corelib
