#pragma once

#include <cstdint>

// Thread-local variables for hot paths. MinGW's `thread_local` calls a library at every use, and may free a variable
// before destructors have run. Declare one as `KILN_THREAD_LOCAL T name`, with a constant initialiser and no
// destructor, and use it only as `on_this_thread(name)`.

#if defined(_WIN32)

#define KILN_THREAD_LOCAL __attribute__((section(".tls$"))) constinit

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" unsigned long _tls_index;
extern "C" char* _tls_start;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace kiln {

/// The loader gives each thread a copy of the module's `.tls` section.
template <class T>
[[gnu::always_inline]] inline T& on_this_thread(T& variable) {
    const uintptr_t* copies = nullptr;
    __asm__("mov %%gs:0x58, %0" : "=r"(copies));
    uintptr_t offset = reinterpret_cast<uintptr_t>(&variable) - reinterpret_cast<uintptr_t>(&_tls_start);
    __asm__("" : "+r"(offset));  // or the compiler may take the result for a pointer into `variable`
    return *reinterpret_cast<T*>(copies[_tls_index] + offset);
}

}  // namespace kiln

#else

#define KILN_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local

namespace kiln {

template <class T>
[[gnu::always_inline]] inline T& on_this_thread(T& variable) {
    return variable;
}

}  // namespace kiln

#endif

namespace kiln {

/// Runs `action` when the calling thread ends, before those that were added earlier. It may not run if the whole
/// process ends.
void at_thread_exit(void (*action)());

}  // namespace kiln
