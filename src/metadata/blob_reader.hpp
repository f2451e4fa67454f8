#pragma once

#include "metadata/bad_image.hpp"
#include "metadata/token.hpp"
#include "support/bits.hpp"

namespace kiln::metadata {

/// ECMA-335 II.23.1.16.
enum class ElementType : uint8_t {
    end = 0x00,
    void_ = 0x01,
    boolean = 0x02,
    char_ = 0x03,
    i1 = 0x04,
    u1 = 0x05,
    i2 = 0x06,
    u2 = 0x07,
    i4 = 0x08,
    u4 = 0x09,
    i8 = 0x0A,
    u8 = 0x0B,
    r4 = 0x0C,
    r8 = 0x0D,
    string = 0x0E,
    ptr = 0x0F,
    byref = 0x10,
    value_type = 0x11,
    class_ = 0x12,
    var = 0x13,
    array = 0x14,
    generic_inst = 0x15,
    typed_byref = 0x16,
    i = 0x18,
    u = 0x19,
    fn_ptr = 0x1B,
    object = 0x1C,
    sz_array = 0x1D,
    mvar = 0x1E,
    cmod_reqd = 0x1F,
    cmod_opt = 0x20,
    sentinel = 0x41,
    pinned = 0x45,
};

/// The low four bits of a signature's first byte.
enum class SignatureKind : uint8_t {
    managed = 0x0,
    c = 0x1,
    std_call = 0x2,
    this_call = 0x3,
    fast_call = 0x4,
    vararg = 0x5,
    field = 0x6,
    locals = 0x7,
    property = 0x8,
    unmanaged = 0x9,
    method_spec = 0xA,
};

/// What precedes the return type and the parameter types in a method or property signature.
struct MethodSignatureHeader {
    SignatureKind kind = SignatureKind::managed;
    bool has_this = false;
    bool explicit_this = false;
    uint32_t generic_count = 0;
    uint32_t parameter_count = 0;
};

/// A cursor over a signature or other blob; cheap to copy. Reading past the end throws `BadImage`.
class BlobReader {
public:
    BlobReader() = default;
    /// `file` names the bytes in errors, and outlives the reader.
    explicit BlobReader(Bytes bytes, const char* file = "")
        : at_(bytes.data()), end_(bytes.data() + bytes.size()), file_(file) {}

    bool at_end() const { return at_ == end_; }
    Bytes rest() const { return {at_, end_}; }

    Bytes bytes(size_t size) {
        if (size > static_cast<size_t>(end_ - at_)) fail_truncated();
        at_ += size;
        return {at_ - size, size};
    }
    template <class T>
    T read() {
        return load_unaligned<T>(bytes(sizeof(T)).data());
    }
    uint8_t byte() { return read<uint8_t>(); }
    uint8_t peek() const { return BlobReader(*this).byte(); }
    ElementType element() { return static_cast<ElementType>(byte()); }
    ElementType peek_element() const { return static_cast<ElementType>(peek()); }

    /// A compressed unsigned integer (II.23.2).
    uint32_t compressed() {
        uint8_t first = byte();
        return first < 0x80 ? first : compressed_tail(first);
    }
    int32_t compressed_signed();
    /// A compressed count of items. It is checked against the bytes left, at one or more each, so it is safe to
    /// allocate for.
    uint32_t count();
    /// A TypeDef, TypeRef or TypeSpec, as follows `class_`, `value_type` and the modifiers.
    Token type_token();
    /// A string of a custom attribute's value (II.23.3). The null string has a null `data()`.
    std::string_view serialized_string();

    // These three are part of the grammar in signature.hpp.
    MethodSignatureHeader method_header();
    void skip_modifiers();
    /// Skips one type, with any modifiers, `pinned` or `sentinel` before it.
    void skip_type() { skip_type(0); }

    [[noreturn, gnu::cold]] void fail(std::string_view cause) const;

    /// Recursive readers of signatures refuse deeper nesting than this.
    static constexpr unsigned max_depth = 200;

private:
    uint32_t compressed_tail(uint8_t first);
    void skip_type(unsigned depth);
    void skip_types(uint32_t count, unsigned depth);
    [[noreturn, gnu::cold]] void fail_truncated() const;

    const uint8_t* at_ = nullptr;
    const uint8_t* end_ = nullptr;
    const char* file_ = "";
};

}  // namespace kiln::metadata
