#pragma once

#include "backend/backend.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

class ImportEnvironment;
struct LoopEntry;

/// Compiles a method or, with `loop`, an OSR version that starts there. The caller must install the
/// code before its next safepoint. Null if an edit has meanwhile taken away the interpreter's code for the method.
const void* compile(Thread& thread, Method* method, LoopEntry* loop);

struct Generation {
    Method* self;  ///< null for OSR code
    std::string_view dump_after;
    std::string* dump;
    bool source_map = false;
    bool is_for_cache = false;
    uint32_t quick_calls = 0;  ///< as in `importer::Outcome`
};

/// The part of `compile` after the import: optimisation and code generation. Listings use it too.
backend::CompiledCode generate_code(Thread& thread, ImportEnvironment& environment, ir::Function& function,
                                    const Generation& generation);

/// As `backend::Options::final_code`.
const void* final_code(const void* callable, bool is_caller_quick = false);

/// Queues `Engine::promote` on the background compiler thread. False if there is none to use, or it is far behind.
bool promote_in_background(Thread& thread, Method* method, LoopEntry* loop);

/// Moves that job to the front of the queue, if it is still there.
void hasten_promotion(Thread& thread, Method* method, LoopEntry* loop);

/// Makes the background compiler let go of collectible methods, so that a collection can free them.
void withdraw_collectible_jobs(Thread& thread);

/// Verifies and prints what the importer made, as far as the options ask.
void check_import(const DebugOptions& debug, Method* method, const ir::Function& function);

}  // namespace kiln::vm
