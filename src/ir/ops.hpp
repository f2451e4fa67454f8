#pragma once

#include <cstdint>
#include <string_view>

namespace kiln::ir {

/// Pointers and references are `i64`. Smaller integers are held extended in an `i32`.
enum class Type : uint8_t { none, i32, i64, f32, f64, v128, v256 };

/// What memory holds. A store of a `ref` includes the write barrier, unless it goes to a slot or a static.
enum class Access : uint8_t { i8, u8, i16, u16, i32, i64, ref, f32, f64, v128, v256 };

/// On floats the `u` forms and `ne` are also true when the operands are unordered.
enum class Condition : uint8_t { eq, ne, lt, le, gt, ge, ult, ule, ugt, uge };

/// The exceptions that a failed check throws.
enum class Trap : uint8_t { null_reference, index_out_of_range, overflow, divide_by_zero, arithmetic, array_mismatch };

enum class Rounding : uint8_t { nearest_even, down, up, toward_zero };

/// What is proved of an integer phi in a loop header: how each trip round the loop changes it, as a signed number.
enum Trend : uint8_t { never_falls = 1, never_rises = 2 };

/// What a constant is the address of. Such a constant is never null.
enum class Symbol : uint8_t { none, type, method, object, static_data, function };

/// Accesses in different spaces never overlap, except that `unknown` overlaps all but the last two.
/// The struct gives the names a scope: GCC 12 cannot initialise a bit-field of an `enum class` from braces.
struct Spaces {
    enum Space : uint8_t {
        unknown,
        field,      // the base is the start of an object, so different offsets are different memory
        element,    // inside an array's elements
        statics,    // the base is a constant
        invariant,  // never changes once it can be read: an object's type, a virtual table slot
        length,  // invariant, and a non-negative i32: the length of an array, of one of its dimensions, or of a string
    };
};
using Space = Spaces::Space;

constexpr bool is_invariant(Space space) { return space >= Space::invariant; }

enum Property : uint16_t {
    floating = 1 << 0,     // in no block: one per function, made where it is used
    commutative = 1 << 1,  //
    reads = 1 << 2,        // memory
    writes = 1 << 3,       // memory
    throws = 1 << 4,       // may leave through the handlers of its site
    anchored = 1 << 5,     // has no effect, but may be invalid above the checks and branches before it
    effect = 1 << 6,       // stays even when unused
    calls = reads | writes | throws | effect,
    terminator = 1 << 7,
};

inline constexpr int variadic = -1;

// clang-format off
/// X(name, operand count, properties). Operands are a, b, c in order; arithmetic works in the instruction's type.
#define KILN_IR_OPS(X) \
    X(nop,             0, 0)            /* a removed instruction */ \
    X(constant,        0, floating)     /* imm: the bits (an i32 sign-extended, an f32 zero-extended); aux: Symbol */ \
    X(vector_constant, 0, floating)     /* imm: the address of 32 bytes in the function's arena */ \
    X(slot,            0, floating)     /* the address of frame slot imm */ \
    X(thread,          0, floating)     /* the address of the ThreadState */ \
    X(param,           0, anchored)     /* parameter imm; these open the entry block */ \
    X(phi,      variadic, anchored)     /* one operand for each predecessor; these open their block; aux: Trend */ \
    /* Integers; add, sub, mul, div and neg also floats. */ \
    X(add,             2, commutative) \
    X(sub,             2, 0) \
    X(mul,             2, commutative) \
    X(div,             2, anchored)     /* checks for zero and MIN / -1 come first, here and in the next three */ \
    X(udiv,            2, anchored) \
    X(rem,             2, anchored) \
    X(urem,            2, anchored) \
    X(mul_high,        2, commutative) \
    X(umul_high,       2, commutative) \
    X(neg,             1, 0) \
    X(bit_and,         2, commutative) \
    X(bit_or,          2, commutative) \
    X(bit_xor,         2, commutative) \
    X(bit_not,         1, 0) \
    X(shl,             2, 0)            /* b is an i32, taken modulo the width, here and in the next four */ \
    X(shr,             2, 0) \
    X(sar,             2, 0) \
    X(rol,             2, 0) \
    X(ror,             2, 0) \
    X(clz,             1, 0)            /* the width, for zero */ \
    X(ctz,             1, 0) \
    X(popcount,        1, 0) \
    X(byte_swap,       1, 0) \
    X(checked_add,     2, commutative | throws)  /* Trap::overflow; aux: 1 if unsigned, here and in the next two */ \
    X(checked_sub,     2, throws) \
    X(checked_mul,     2, commutative | throws) \
    /* Floats. */ \
    X(abs,             1, 0) \
    X(sqrt,            1, 0) \
    X(round,           1, 0)            /* aux: Rounding */ \
    X(fma,             3, 0)            /* a * b + c, rounded once */ \
    /* Conversions, to the instruction's type. */ \
    X(sext8,           1, 0)            /* i32 to i32, here and in the next three */ \
    X(zext8,           1, 0) \
    X(sext16,          1, 0) \
    X(zext16,          1, 0) \
    X(sext32,          1, 0) \
    X(zext32,          1, 0) \
    X(truncate,        1, 0) \
    X(int_to_float,    1, 0)            /* from i32 or i64 */ \
    X(uint_to_float,   1, 0)            /* from i64 */ \
    X(float_to_int,    1, 0)            /* toward zero, saturating, NaN to 0 */ \
    X(float_to_uint,   1, 0) \
    X(float_to_float,  1, 0) \
    X(bitcast,         1, 0)            /* between i32 and f32, or i64 and f64 */ \
    X(compare,         2, 0)            /* an i32, 0 or 1; aux: Condition */ \
    X(select,          3, 0)            /* a != 0 ? b : c, where a is an i32 */ \
    X(vector,   variadic, 0)            /* a pure vector operation; imm and aux say which */ \
    /* Memory. aux: Access; the address is a + imm, and has been checked. */ \
    X(load,            1, reads | anchored) \
    X(store,           2, writes | effect) \
    X(copy,            2, reads | writes | effect)  /* to a from b, equal or disjoint; imm: Layout; with barriers */ \
    X(zero,            1, writes | effect)          /* imm: Layout */ \
    X(atomic_add,      2, reads | writes | effect)  /* these give the old value, and are full fences; imm is 0 */ \
    X(atomic_exchange, 2, reads | writes | effect) \
    X(atomic_compare_exchange, 3, reads | writes | effect)  /* b: the new value; c: the expected one */ \
    X(fence,           0, reads | writes | effect)  /* aux: 1 also orders earlier stores before later loads */ \
    X(stack_allocate,  1, throws | effect)          /* a bytes (i64), 16-aligned, until return; aux: 1 to zero */ \
    X(keep_alive,      1, effect) \
    /* Checks. */ \
    X(check_null,      1, throws)       /* an object reference is not 0 */ \
    X(check_address,   1, throws)       /* a byref or pointer is not below null_page_size */ \
    X(check_bounds,    2, throws)       /* a < b, unsigned, both of one type; b is a length, never negative */ \
    X(trap_if,         1, throws)       /* a is an i32; aux: Trap */ \
    /* Services with an inline fast path; see Services. */ \
    X(allocate,        1, throws)       /* a zeroed object of type a (a constant) and imm bytes; removable */ \
    X(allocate_array,  2, throws)       /* of type a and length b (i64); imm: the size of an element */ \
    X(lookup,          2, throws)       /* what type a's lookup table gives for key b, a constant; never changes */ \
    X(initialize,      1, calls)        /* type a's class constructor, unless the byte at imm is non-zero */ \
    X(poll,            0, throws | effect) \
    /* Calls: the target, then the arguments; imm: Signature. The value is the first result. */ \
    X(call,         variadic, calls)    /* a Callable */ \
    X(call_runtime, variadic, calls)    /* a C function that also takes the ThreadState first, and may leave an */ \
                                        /* exception pending, collect, or call managed code */ \
    X(call_leaf,    variadic, reads | writes | effect)  /* a short C function that does none of that */ \
    X(call_pure,    variadic, 0)        /* a C function of its arguments alone, such as sin */ \
    X(call_native,  variadic, calls)    /* any C function: the thread counts as stopped meanwhile */ \
    X(result,          1, anchored)     /* result imm (from 1) of call a; these directly follow it */ \
    /* Only in code for the interpreter. */ \
    X(observe,         1, effect)       /* adds a to the profile of this site */ \
    X(loop_entry,      0, calls)        /* a poll that counts, and may finish the method in compiled code */ \
    /* Terminators. */ \
    X(jump,            0, terminator) \
    X(branch,          1, terminator)   /* to the first successor if the i32 a != 0; imm: how likely, of `certain` */ \
    X(jump_table,      1, terminator)   /* to successor a (i32), or to the last if there is none; imm: 0, or the */ \
                                        /* address of one float for each successor, its probability */ \
    X(ret,      variadic, terminator) \
    X(unreachable,     0, terminator)   /* follows a call that always throws */

enum class Op : uint8_t {
#define KILN_OP(name, arity, properties) name,
    KILN_IR_OPS(KILN_OP)
#undef KILN_OP
};

struct OpInfo {
    std::string_view name;
    int8_t arity;
    uint16_t properties;
};

inline constexpr OpInfo op_table[] = {
#define KILN_OP(name, arity, properties) {#name, arity, properties},
    KILN_IR_OPS(KILN_OP)
#undef KILN_OP
};
// clang-format on

inline constexpr int64_t certain = 1 << 16;
inline constexpr int64_t null_page_size = 4096;

constexpr const OpInfo& info(Op op) { return op_table[static_cast<size_t>(op)]; }
constexpr bool has_any(Op op, unsigned properties) { return (info(op).properties & properties) != 0; }
constexpr bool is_call(Op op) { return op >= Op::call && op <= Op::call_native; }

constexpr bool is_integer(Type type) { return type == Type::i32 || type == Type::i64; }
constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool is_vector(Type type) { return type == Type::v128 || type == Type::v256; }

/// Of an integer type.
constexpr unsigned width_of(Type type) { return type == Type::i32 ? 32 : 64; }
constexpr uint64_t mask_of(Type type) { return type == Type::i32 ? UINT32_MAX : UINT64_MAX; }
constexpr int64_t max_of(Type type) { return type == Type::i32 ? INT32_MAX : INT64_MAX; }
constexpr int64_t min_of(Type type) { return type == Type::i32 ? INT32_MIN : INT64_MIN; }

constexpr bool is_unsigned(Condition condition) { return condition >= Condition::ult; }

constexpr uint32_t size_of(Access access) {
    constexpr uint8_t sizes[] = {1, 1, 2, 2, 4, 8, 8, 4, 8, 16, 32};
    return sizes[static_cast<size_t>(access)];
}

/// The type of a value loaded or stored with `access`.
constexpr Type type_of(Access access) {
    using enum Type;
    constexpr Type types[] = {i32, i32, i32, i32, i32, i64, i64, f32, f64, v128, v256};
    return types[static_cast<size_t>(access)];
}

/// The access that holds all of a value of `type`.
constexpr Access access_of(Type type) {
    using enum Access;
    constexpr Access accesses[] = {i64, i32, i64, f32, f64, v128, v256};
    return accesses[static_cast<size_t>(type)];
}

/// True exactly when `condition` is false, on operands of `type`.
constexpr Condition negate(Condition condition, Type type) {
    using enum Condition;
    constexpr Condition integers[] = {ne, eq, ge, gt, le, lt, uge, ugt, ule, ult};
    constexpr Condition floats[] = {ne, eq, uge, ugt, ule, ult, ge, gt, le, lt};
    return (is_float(type) ? floats : integers)[static_cast<size_t>(condition)];
}

constexpr Condition to_unsigned(Condition condition) {
    using enum Condition;
    constexpr Condition conditions[] = {eq, ne, ult, ule, ugt, uge, ult, ule, ugt, uge};
    return conditions[static_cast<size_t>(condition)];
}

/// The same test with its operands exchanged.
constexpr Condition mirror(Condition condition) {
    using enum Condition;
    constexpr Condition mirrored[] = {eq, ne, gt, ge, lt, le, ugt, uge, ult, ule};
    return mirrored[static_cast<size_t>(condition)];
}

}  // namespace kiln::ir
