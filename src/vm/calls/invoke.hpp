#pragma once

#include <cstring>
#include <type_traits>

#include "ir/function.hpp"
#include "vm/runtime.hpp"

// Calling managed code from C++, on a thread that has entered the runtime. An exception that escapes the callee is
// thrown as `PendingException`, after its `finally` blocks have run. Calls are not virtual: see
// `types::resolve_virtual`.

namespace kiln::vm {

/// Each of `arguments` is the address of a value, `this` first. `result` points to space for the result, outside the
/// heap.
void invoke(Thread& thread, Method* method, void* const* arguments, void* result);

/// The method's signature as scalars; see importer/lowering.hpp.
const ir::Signature& lowered_signature(Runtime& runtime, Method* method);

/// The fastest way to call a method. Takes one word for each scalar of the lowered signature, with small integers
/// extended to 32 bits. Instead of throwing, returns false and leaves the exception pending.
bool invoke_lowered(Thread& thread, Method* method, const ir::Signature& signature, const uint64_t* arguments,
                    uint64_t* results) noexcept;

/// Each C++ type must have the size of the managed one.
template <class Result = void, class... Args>
Result call(Thread& thread, Method* method, Args... arguments) {
    void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
    if constexpr (std::is_void_v<Result>) {
        uint64_t ignored[4];
        invoke(thread, method, addresses, ignored);
    } else {
        Result result{};
        invoke(thread, method, addresses, static_cast<void*>(&result));
        return result;
    }
}

/// CoreLib's private names; see types/corelib_name_list.hpp.
inline Type* corelib_type(Runtime& runtime, CoreType which) { return resolve(runtime.loader(), which); }
inline Field* corelib_field(Runtime& runtime, CoreField which) { return resolve(runtime.loader(), which); }
inline Method* corelib_method(Runtime& runtime, CoreMethod which) { return resolve(runtime.loader(), which); }

/// For public names only, with `+` before a nested name.
Type* corelib_type(Runtime& runtime, std::string_view full_name);
/// `parameter_count` excludes `this`.
Method* corelib_method(Runtime& runtime, std::string_view type, std::string_view name, int parameter_count = -1);

}  // namespace kiln::vm
