#pragma once

#include "ir/function.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

struct LoopEntry;

/// Optimised code for a method, or for the rest of an interpreted activation from `loop`. It lives as long as the
/// runtime, and is not installed.
const void* compile(Thread& thread, Method* method, const LoopEntry* loop);

/// Has another thread call `Engine::promote`. False if there is to be no such thread.
bool promote_in_background(Thread& thread, Method* method, LoopEntry* loop);

/// Verifies and prints what the importer made, as far as the options ask.
void check_import(const DebugOptions& debug, Method* method, const ir::Function& function);

}  // namespace kiln::vm
