#pragma once

#include "backend/backend.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

class ImportEnvironment;
struct LoopEntry;

/// Optimised code for a method, or for the rest of an interpreted activation from `loop`. It lives as long as the
/// runtime, and is not installed.
const void* compile(Thread& thread, Method* method, const LoopEntry* loop);

struct Generation {
    Method* self;  ///< null for code that starts at a loop
    std::string_view dump_after;
    std::string* dump;
    bool source_map = false;
};

/// The part of `compile` that follows importing, which listings share.
backend::CompiledCode generate_code(Thread& thread, ImportEnvironment& environment, ir::Function& function,
                                    const Generation& generation);

/// As `backend::Options::final_code`.
const void* final_code(const void* callable);

/// Has another thread call `Engine::promote`. False if there is to be no such thread.
bool promote_in_background(Thread& thread, Method* method, LoopEntry* loop);

/// Verifies and prints what the importer made, as far as the options ask.
void check_import(const DebugOptions& debug, Method* method, const ir::Function& function);

}  // namespace kiln::vm
