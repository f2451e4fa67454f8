#pragma once

#include <cstdint>
#include <kiln/abi.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::abi {

inline constexpr size_t max_signature_length = 64 << 10;
inline constexpr size_t max_parameters = 255;
inline constexpr size_t max_nesting = 32;
inline constexpr size_t max_type_size = 64 << 10;
inline constexpr size_t max_argument_bytes = 256 << 10;

/// X(enumerator, spelling, size); a pointer's size depends on the ABI.
// clang-format off
#define KILN_ABI_SCALARS(X) \
    X(none, "void", 0) X(boolean, "bool", 1) \
    X(i8, "i8", 1) X(u8, "u8", 1) X(i16, "i16", 2) X(u16, "u16", 2) \
    X(i32, "i32", 4) X(u32, "u32", 4) X(i64, "i64", 8) X(u64, "u64", 8) \
    X(f32, "f32", 4) X(f64, "f64", 8) X(pointer, "ptr", 0)
// clang-format on

enum class Kind : uint8_t {
#define X(name, spelling, size) name,
    KILN_ABI_SCALARS(X)
#undef X
        aggregate,
    vector,  ///< of 8 or 16 bytes, within an aggregate; only for AArch64, and with no spelling
};

constexpr bool is_arm32(Abi abi) { return abi == Abi::arm32_hard_float || abi == Abi::arm32_soft_float; }
constexpr uint32_t pointer_size(Abi abi) { return is_arm32(abi) ? 4 : 8; }
std::string_view name_of(Abi abi);

struct Member;

/// A C type, laid out. Structs, unions and explicit layouts are all aggregates: members at offsets.
struct Type {
    Kind kind = Kind::none;
    uint32_t size = 0;
    uint32_t alignment = 1;
    std::vector<Member> members;
    bool is_memory_class = false;  ///< System V never passes this argument or result in registers

    static Type scalar(Kind kind, Abi abi = host_abi);

    bool is_aggregate() const { return kind == Kind::aggregate; }
    bool is_floating() const { return kind == Kind::f32 || kind == Kind::f64; }
    bool is_signed() const { return kind == Kind::i8 || kind == Kind::i16 || kind == Kind::i32 || kind == Kind::i64; }
};

struct Member {
    Type type;
    uint32_t offset = 0;
    uint32_t count = 1;  ///< more than one for an array
};

struct Signature {
    Abi abi = host_abi;
    Type result;
    std::vector<Type> parameters;
    bool has_this = false;              ///< the first parameter is a C++ `this` pointer
    std::optional<size_t> fixed_count;  ///< of a variadic function: how many parameters precede the `...`

    /// Reads `f64(i32, {f32, f64})`; kiln/ffi.hpp has the grammar. Throws `Error` with the column and the cause.
    static Signature parse(std::string_view text, Abi abi = host_abi);
};

}  // namespace kiln::abi
