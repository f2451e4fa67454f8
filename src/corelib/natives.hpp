#pragma once

#include <initializer_list>
#include <vector>

#include "vm/calls/invoke.hpp"
#include "vm/calls/native.hpp"
#include "vm/objects/objects.hpp"

// What the files of this layer share. Each defines one `add_*_natives` function, which areas.hpp lists.

namespace kiln::corelib {

using vm::Array;
using vm::CoreField;
using vm::CoreMethod;
using vm::CoreType;
using vm::Field;
using vm::generated;
using vm::Known;
using vm::leaf;
using vm::Method;
using vm::Native;
using vm::native;
using vm::Object;
using vm::pure;
using vm::qcall;
using vm::String;
using vm::Thread;
using vm::Type;

class Natives {
public:
    void add(std::initializer_list<Native> natives) { all.insert(all.end(), natives); }

    std::vector<Native> all;
};

/// Replaces the method with CIL from `generate`, but only in an embedded runtime (one that does not own its process).
template <void (*generate)(vm::StubBuilder&)>
Native wrapped_when_embedded(std::string_view owner, std::string_view name) {
    static const Native wrapper = generated({}, {}, generate);
    return vm::redirected(owner, name,
                          [](vm::Runtime& runtime) { return runtime.options().owns_process ? nullptr : &wrapper; });
}

/// Every entry of every area for this owner and bare name.
std::span<const Native* const> find_natives(std::string_view owner, std::string_view name);
std::span<const Native> all_natives();

/// `ObjectHandleOnStack` and `StringHandleOnStack`: the address of a local, so a store needs no barrier.
template <class T = Object>
using OnStack = T**;

/// Of a `TimeSpan`.
inline constexpr uint64_t nanoseconds_per_tick = 100;

/// Interop.BOOL, and a `bool` that is marshalled as one.
using Bool = int32_t;

/// CoreLib's `TypeHandle`, or the `MethodTable*` or `IntPtr` in its place.
struct TypeHandle {
    uintptr_t value;
    Type* type() const { return Type::from_handle(value); }
};

struct QCallTypeHandle {
    Object** runtime_type;
    uintptr_t handle;
    Type* type() const { return Type::from_handle(handle); }
};

}  // namespace kiln::corelib
