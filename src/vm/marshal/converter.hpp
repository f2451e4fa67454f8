#pragma once

#include "vm/marshal/conversion.hpp"

namespace kiln::vm::marshal {

/// Carries out conversions. `managed` is the address of a value or of a reference, in the heap or on the stack, and
/// `native` that of `Conversion::size` bytes. What a native value owns comes from `malloc`, so that C may free it.
class Converter {
public:
    /// `leases` is a `CleanupWorkListElement` variable that keeps handles open; it may be null.
    explicit Converter(Thread& thread, Object** leases = nullptr) : thread_(thread), leases_(leases) {}

    /// `native` starts as zeros, and can be released even if this throws.
    void to_native(const Conversion& conversion, const void* managed, void* native);
    /// Makes new objects, but only checks that a handle is unchanged. `length` is that of an array.
    void to_managed(const Conversion& conversion, const void* native, void* managed, size_t length = 0);
    /// Frees what the native value owns.
    static void release(const Conversion& conversion, void* native, size_t length = 0) noexcept;

    // For an array, a class or a `StringBuilder`, whose native value is a pointer.

    /// Allocates zeroed memory that can hold the object's contents, unless the object is null.
    void* allocate_for(const Conversion& conversion, Object* object);
    void contents_to_native(const Conversion& conversion, Object* object, void* memory);
    void contents_to_managed(const Conversion& conversion, const void* memory, Object* object);

    /// An instance to put a handle in, made before the call so that nothing can fail between the two.
    Object* new_handle(Type* type);

private:
    void* new_text(std::u16string_view text, bool is_wide);
    String* read_text(const void* characters, size_t limit, bool is_wide);
    size_t capacity_of(Object* builder);
    void inline_to_native(const Conversion& conversion, Object* object, void* native);
    void* lease_handle(const Conversion& conversion, Object* handle);
    Object* new_from(const Conversion& conversion, const void* memory, size_t length);
    Object* reference_from(const Conversion& conversion, const void* native, size_t length);

    Thread& thread_;
    Object** leases_;
};

/// The `handle` field of a `SafeHandle` or `CriticalHandle`.
void*& handle_value(const Conversion& conversion, Object* handle);

/// The most bytes that `write_utf8` takes for that many UTF-16 units.
constexpr size_t max_utf8_size(size_t length) { return 3 * length + 1; }

/// Writes as many whole characters as fit in `size` bytes with a NUL after them.
void write_utf8(std::u16string_view text, char* to, size_t size);

}  // namespace kiln::vm::marshal
