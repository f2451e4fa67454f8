#pragma once

#include "corelib/reflection/reflection.hpp"

namespace kiln::corelib {

/// `NativeAssemblyNameParts`. A null pointer, or a version part of 65,535, is unspecified.
struct AssemblyNameParts {
    const char16_t* name;
    uint16_t version[4];
    const char16_t* culture;
    const uint8_t* key;
    uint32_t key_size;
    uint32_t flags;
};

/// A `System.Reflection.AssemblyName`.
Object* new_assembly_name(Thread& thread, const AssemblyNameParts& parts);
Object* new_assembly_name(Thread& thread, const metadata::AssemblyIdentity& identity);

}  // namespace kiln::corelib
