#pragma once

#include "vm/interop/conversion.hpp"

namespace kiln::vm::marshal {

/// Performs marshalling conversions. `managed` is the address of a value or of a reference, in the heap or on the
/// stack, and `native` is the address of `Conversion::size` bytes. Memory that a native value owns comes from `malloc`,
/// so that C may free it. An `object` conversion must match the instance's class: see `conversion_for`.
class Converter {
public:
    /// `leases` is a `CleanupWorkListElement` variable, which keeps handles open during the call. Without one,
    /// converting a `SafeHandle` throws.
    explicit Converter(Thread& thread, Object** leases = nullptr) : thread_(thread), leases_(leases) {}

    /// `native` starts as zeros, and can be released even if this throws.
    void to_native(const Conversion& conversion, const void* managed, void* native);
    /// Like `to_native`, for uninitialised memory that C will own. If this throws, `native` owns nothing.
    void hand_over(const Conversion& conversion, const void* managed, void* native);
    /// Creates new objects, except that a handle is only checked to be unchanged. `length` is that of an array.
    void to_managed(const Conversion& conversion, const void* native, void* managed, size_t length = 0);
    /// Frees what the native value owns.
    static void release(const Conversion& conversion, void* native, size_t length = 0) noexcept;

    // For an array, a class or a `StringBuilder`, whose native value is a pointer.

    /// Allocates zeroed memory that can hold the object's contents, unless the object is null.
    void* allocate_for(const Conversion& conversion, Object* object);
    /// Allocates an empty object with room for the contents.
    Object* new_empty(const Conversion& conversion, size_t length);
    /// `memory` must start zeroed, except for a `StringBuilder`.
    void contents_to_native(const Conversion& conversion, Object* object, void* memory);
    void contents_to_managed(const Conversion& conversion, const void* memory, Object* object);
    /// Frees what the contents own, but not their memory.
    static void release_contents(const Conversion& conversion, void* memory, size_t length) noexcept;

    /// Allocates a handle object before the call, so that no allocation can fail once the native handle exists.
    Object* new_handle(Type* type);

private:
    void reference_to_native(const Conversion& conversion, Object* object, void* native);
    void elements_to_native(const Conversion& conversion, Array* array, void* memory);
    void elements_to_managed(const Conversion& element, const void* memory, Array* array);
    void* pass_handle(const Conversion& conversion, Object* handle);
    Object* reference_from(const Conversion& conversion, const void* native, size_t length);

    Thread& thread_;
    Object** leases_;
};

/// The conversion for the value at `managed`, which is `declared` unless that is an instance of a derived class.
inline const Conversion& conversion_for(const Conversion& declared, const void* managed) {
    if (declared.kind != Conversion::Kind::object) return declared;
    return instance_conversion(declared, load_unaligned<Object*>(managed));
}

/// The length of the array at `managed`; 0 for null, and for any other conversion.
inline size_t array_length_at(const Conversion& conversion, const void* managed) {
    auto* array = conversion.kind == Conversion::Kind::array ? load_unaligned<Array*>(managed) : nullptr;
    return array != nullptr ? array->length : 0;
}

/// The `handle` field of a `SafeHandle` or `CriticalHandle`.
void*& handle_value(const Conversion& conversion, Object* handle);

}  // namespace kiln::vm::marshal
