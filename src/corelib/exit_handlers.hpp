#pragma once

#include <functional>

#include "corelib/natives.hpp"

// `AppDomain.ProcessExit` and `AssemblyLoadContext.Unloading` in an embedded runtime; see `vm::Library`.

namespace kiln::corelib {

bool may_have_exit_handlers(vm::Runtime& runtime);
void run_exit_handlers(Thread& thread, void (*run)(Thread&, const std::function<void()>&));

}  // namespace kiln::corelib
