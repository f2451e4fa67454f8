#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// The layouts of managed objects that C++ and generated code read. A test compares each with CoreLib's metadata.

namespace kiln::types {

class Type;

struct Object {
    static constexpr uint32_t data_offset = 8;

    Type* type;

    /// The fields, or the value of a box.
    std::byte* data() { return reinterpret_cast<std::byte*>(this) + data_offset; }

    /// The field at `Field::offset()` of a class.
    template <class T>
    T& at(uint32_t offset) {
        return *reinterpret_cast<T*>(reinterpret_cast<std::byte*>(this) + offset);
    }
};

/// A vector (`T[]`) has its elements at offset 16. Any other array has `rank` lengths there, then `rank` lower bounds,
/// then the elements.
struct Array : Object {
    static constexpr uint32_t length_offset = 8;
    static constexpr uint32_t elements_offset = 16;
    static constexpr uint32_t max_length = 0x7FFFFFC7;

    uint32_t length;
    uint32_t padding;

    /// Vectors only.
    template <class T>
    T* elements() {
        return &at<T>(elements_offset);
    }

    int32_t* lengths() { return elements<int32_t>(); }
    int32_t* lower_bounds(uint32_t rank) { return lengths() + rank; }
};

/// The characters are followed by a NUL.
struct String : Object {
    static constexpr uint32_t length_offset = 8;
    static constexpr uint32_t chars_offset = 12;
    static constexpr uint32_t max_length = 0x3FFFFFDF;

    uint32_t length;

    char16_t* chars() { return &at<char16_t>(chars_offset); }
    std::u16string_view view() { return {chars(), length}; }
};

/// `System.MulticastDelegate`, the base of every delegate type.
struct Delegate : Object {
    static constexpr uint32_t target_offset = 8;
    static constexpr uint32_t method_base_offset = 16;
    static constexpr uint32_t method_offset = 24;
    static constexpr uint32_t auxiliary_method_offset = 32;
    static constexpr uint32_t invocation_list_offset = 40;
    static constexpr uint32_t invocation_count_offset = 48;

    Object* target;
    Object* method_base;
    void* method;            ///< `_methodPtr`
    void* auxiliary_method;  ///< `_methodPtrAux`
    Object* invocation_list;
    intptr_t invocation_count;
};

/// `System.RuntimeType`.
struct RuntimeType : Object {
    static constexpr uint32_t handle_offset = 24;

    Object* keep_alive;
    void* cache;
    uintptr_t handle;  ///< see `Type::from_handle`
};

/// `Span<T>` and `ReadOnlySpan<T>`.
template <class T>
struct Span {
    T* items;
    int32_t length;
};

}  // namespace kiln::types
