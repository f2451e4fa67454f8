#pragma once

#include <algorithm>

#include "corelib/natives.hpp"
#include "os/linux/descriptors.hpp"
#include "vm/interop/native_libraries.hpp"

// The framework reaches the system through libSystem.Native (the *shim*), which assumes that it owns the process. An
// embedded runtime (a *guest*) replaces the shim's functions that would block indefinitely, leak when it ends, or touch
// signals or the terminal.

namespace kiln::corelib {

/// The name of one of the shim's functions, without its prefix.
template <size_t size>
struct ShimName {
    static constexpr std::string_view prefix = "SystemNative_";

    constexpr ShimName(const char (&name)[size]) {
        std::copy_n(name, size, std::copy(prefix.begin(), prefix.end(), text));
    }

    char text[prefix.size() + size] = {};
};

inline constexpr std::string_view shim_library = "libSystem.Native";

/// The shim's original function. The library is never unloaded, so its address is valid for every runtime.
template <ShimName name, class Result, class... Args>
auto shim_function(vm::Runtime& runtime) {
    static void* const function = vm::find_framework_function(runtime, shim_library, name.text);
    return reinterpret_cast<Result (*)(Args...)>(function);
}

template <ShimName name, class Result, class... Args>
Result call_shim(Thread& thread, Args... arguments) {
    auto function = shim_function<name, Result, Args...>(thread.runtime);
    vm::Blocking blocking(thread);
    return function(arguments...);
}

/// Replaces one of the shim's functions in every embedded runtime (one that does not own its process).
template <ShimName name, auto function>
Native as_guest() {
    static const Native replacement = native<function>(shim_library, name.text);
    auto choose = [](vm::Runtime& runtime) { return runtime.options().owns_process ? nullptr : &replacement; };
    return vm::redirected(shim_library, name.text, choose);
}

/// The shim's own error numbers.
namespace shim_error {
inline constexpr int32_t none = 0;
inline constexpr int32_t again = 0x10006;
inline constexpr int32_t in_progress = 0x1001A;
}  // namespace shim_error

/// Waits for an event on one of the descriptors. False at the deadline. An abort ends the wait.
bool wait_for_descriptors(Thread& thread, std::span<const DescriptorWait> waits, Deadline deadline);

/// Closes the descriptor when the runtime ends, unless it has been closed by then. Ignores a negative one.
void own_descriptor(Thread& thread, intptr_t descriptor);

/// Counts a block from `malloc` as the script's, and frees it when an embedded runtime ends. Ignores null.
void own_memory(Thread& thread, void* memory, size_t size);
void free_owned_memory(Thread& thread, void* memory);

}  // namespace kiln::corelib
