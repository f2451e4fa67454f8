#include "os/thread_local.hpp"

#include <cxxabi.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] void* __dso_handle;

namespace kiln {

void at_thread_exit(void (*action)()) {
    const auto run = [](void* function) { reinterpret_cast<void (*)()>(function)(); };
    __cxxabiv1::__cxa_thread_atexit(run, reinterpret_cast<void*>(action), &__dso_handle);
}

}  // namespace kiln
