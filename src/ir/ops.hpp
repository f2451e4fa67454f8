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
enum class Trap : uint8_t {
    null_reference,
    index_out_of_range,
    overflow,
    divide_by_zero,
    arithmetic,
    array_mismatch,
    misaligned
};

enum class Rounding : uint8_t { nearest_even, down, up, toward_zero };

/// Monotonicity of an integer phi in a loop header: how each iteration is proved to change it, as a signed number.
enum Trend : uint8_t { never_falls = 1, never_rises = 2 };

/// What a `mark` stands for. A debugger may stop at a statement or after a call, and compiled code may hand its frame
/// to the interpreter where that can be resumed.
enum class Mark : uint8_t { resume_point, resumable_statement, statement, after_call };

/// What a constant is the address of. Such a constant is never null.
enum class Symbol : uint8_t { none, type, method, object, static_data, function };

/// Alias classes. Accesses in different spaces never overlap, except that `unknown` overlaps all but the last two.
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

constexpr bool is_invariant(Space space) { return space == Space::invariant || space == Space::length; }

/// What is declared of each opcode. Code asks for these with `has_any`, and never relies on the order of the opcodes.
enum Property : uint32_t {
    // What a pass must know in order to move or remove an instruction.
    floating = 1 << 0,  // belongs to no block: there is one for each function, materialised where it is used
    reads = 1 << 1,     // memory
    writes = 1 << 2,    // memory
    throws = 1 << 3,    // may leave through the handlers of its site
    anchored = 1 << 4,  // control-dependent: has no effect, but may be invalid above the checks and branches before it
    effect = 1 << 5,    // stays even when unused
    terminator = 1 << 6,
    updates = reads | writes | effect,
    calls = updates | throws,
    impure = floating | calls | anchored | terminator,  // any one of these

    commutative = 1 << 7,
    safepoint = 1 << 8,  // the collector may run during it, and execution then continues

    // Families.
    arithmetic_op = 1 << 9,           // on scalars, in the instruction's own type
    division_op = 1 << 10,            // a quotient or a remainder
    shift_op = 1 << 11,               // b is an i32, taken modulo the width
    rotate_op = 1 << 12,              // likewise
    checked_op = 1 << 13,             // throws Trap::overflow; aux: 1 if unsigned
    float_op = 1 << 14,               // arithmetic that exists for floats only
    integer_conversion_op = 1 << 15,  // extends or truncates
    small_extension_op = 1 << 16,     // extends the low 8 or 16 bits of an i32 to an i32
    float_conversion_op = 1 << 17,    // to or from a float
    comparison_or_select_op = 1 << 18,
    access_op = 1 << 19,        // one scalar or vector in memory: aux is its Access, and its address a + imm
    plain_memory_op = 1 << 20,  // moves data, and is not atomic
    atomic_op = 1 << 21,        // a read-modify-write or a fence
    check_op = 1 << 22,         // gives nothing, and throws if its operands are wrong
    service_op = 1 << 23,       // an inline fast path, and a slow path in `Services`
    call_op = 1 << 24,          // the target, then the arguments; imm: Signature
    profiling_op = 1 << 25,     // only in code for the interpreter
    /// Any function of scalar operands alone: what `evaluate` computes.
    scalar_op = arithmetic_op | integer_conversion_op | float_conversion_op | comparison_or_select_op,
};

inline constexpr int variadic = -1;

// clang-format off
/// X(name, operand count, properties). The operands are called a, b and c.
#define KILN_IR_OPS(X) \
    X(nop,             0, 0)            /* a removed instruction */ \
    X(constant,        0, floating)     /* imm: the bits (an i32 sign-extended, an f32 zero-extended); aux: Symbol */ \
    X(vector_constant, 0, floating)     /* imm: the address of 32 bytes in the function's arena */ \
    X(slot,            0, floating)     /* the address of frame slot imm */ \
    X(thread,          0, floating)     /* the address of the ThreadState */ \
    X(param,           0, anchored)     /* parameter imm; these open the entry block */ \
    X(phi,      variadic, anchored)     /* one operand for each predecessor; these open their block; aux: Trend */ \
    /* Integers; add, sub, mul, div and neg also floats. Checks for zero and MIN / -1 precede a division. */ \
    X(add,             2, arithmetic_op | commutative) \
    X(sub,             2, arithmetic_op) \
    X(mul,             2, arithmetic_op | commutative) \
    X(div,             2, arithmetic_op | division_op | anchored) \
    X(udiv,            2, arithmetic_op | division_op | anchored) \
    X(rem,             2, arithmetic_op | division_op | anchored) \
    X(urem,            2, arithmetic_op | division_op | anchored) \
    X(mul_high,        2, arithmetic_op | commutative) \
    X(umul_high,       2, arithmetic_op | commutative) \
    X(neg,             1, arithmetic_op) \
    X(bit_and,         2, arithmetic_op | commutative) \
    X(bit_or,          2, arithmetic_op | commutative) \
    X(bit_xor,         2, arithmetic_op | commutative) \
    X(bit_not,         1, arithmetic_op) \
    X(shl,             2, arithmetic_op | shift_op) \
    X(shr,             2, arithmetic_op | shift_op) \
    X(sar,             2, arithmetic_op | shift_op) \
    X(rol,             2, arithmetic_op | rotate_op) \
    X(ror,             2, arithmetic_op | rotate_op) \
    X(clz,             1, arithmetic_op)  /* this and ctz give the width for zero */ \
    X(ctz,             1, arithmetic_op) \
    X(popcount,        1, arithmetic_op) \
    X(byte_swap,       1, arithmetic_op) \
    X(checked_add,     2, arithmetic_op | checked_op | throws | commutative) \
    X(checked_sub,     2, arithmetic_op | checked_op | throws) \
    X(checked_mul,     2, arithmetic_op | checked_op | throws | commutative) \
    /* Floats. */ \
    X(abs,             1, arithmetic_op | float_op) \
    X(sqrt,            1, arithmetic_op | float_op) \
    X(round,           1, arithmetic_op | float_op)  /* aux: Rounding */ \
    X(fma,             3, arithmetic_op | float_op)  /* a * b + c, rounded once */ \
    /* Conversions, to the instruction's type. */ \
    X(sext8,           1, integer_conversion_op | small_extension_op) \
    X(zext8,           1, integer_conversion_op | small_extension_op) \
    X(sext16,          1, integer_conversion_op | small_extension_op) \
    X(zext16,          1, integer_conversion_op | small_extension_op) \
    X(sext32,          1, integer_conversion_op) \
    X(zext32,          1, integer_conversion_op) \
    X(truncate,        1, integer_conversion_op) \
    X(int_to_float,    1, float_conversion_op)  /* from i32 or i64 */ \
    X(uint_to_float,   1, float_conversion_op)  /* from i64 */ \
    X(float_to_int,    1, float_conversion_op)  /* toward zero, saturating, NaN to 0 */ \
    X(float_to_uint,   1, float_conversion_op) \
    X(float_to_float,  1, float_conversion_op) \
    X(bitcast,         1, float_conversion_op)  /* between i32 and f32, or i64 and f64 */ \
    X(compare,         2, comparison_or_select_op)  /* an i32, 0 or 1; aux: Condition */ \
    X(select,          3, comparison_or_select_op)  /* a != 0 ? b : c, where a is an i32 */ \
    X(vector,   variadic, 0)                        /* a pure vector operation; see vector_ops.hpp */ \
    /* Memory. Every address has been checked for null already. */ \
    X(load,            1, plain_memory_op | access_op | reads | anchored) \
    X(store,           2, plain_memory_op | access_op | writes | effect) \
    X(copy,            2, plain_memory_op | updates)  /* to a from b, equal or disjoint; imm: Layout; with barriers */ \
    X(zero,            1, plain_memory_op | writes | effect)  /* imm: Layout */ \
    /* The next three give the old value, and are full fences; imm is 0. */ \
    X(atomic_add,      2, atomic_op | access_op | updates) \
    X(atomic_exchange, 2, atomic_op | access_op | updates) \
    X(atomic_compare_exchange, 3, atomic_op | access_op | updates)  /* b: the new value; c: the expected one */ \
    X(fence,           0, atomic_op | updates)  /* aux: 1 also orders earlier stores before later loads */ \
    /* a bytes (i64) of stack, 16-aligned, until the function returns; aux: 1 to zero them. */ \
    X(stack_allocate,  1, service_op | safepoint | throws | effect) \
    X(keep_alive,      1, effect) \
    /* Checks. */ \
    X(check_null,      1, check_op | throws)  /* an object reference is not 0 */ \
    X(check_address,   1, check_op | throws)  /* a byref or pointer is not below null_page_size */ \
    X(check_bounds,    2, check_op | throws)  /* a < b, unsigned, both of one type; b is a length, never negative */ \
    X(trap_if,         1, check_op | throws)  /* a is an i32; aux: Trap */ \
    /* A zeroed object of type a (a constant) and imm bytes. It is removed if unused. */ \
    X(allocate,        1, service_op | safepoint | throws) \
    X(allocate_array,  2, service_op | safepoint | throws)  /* of type a and length b (i64); imm: an element's size */ \
    /* What type a's lookup table gives for key b, a constant. That never changes. */ \
    X(lookup,          2, service_op | safepoint | throws) \
    /* Runs type a's class constructor, unless the byte at imm is non-zero. */ \
    X(initialize,      1, service_op | safepoint | calls) \
    X(poll,            0, service_op | safepoint | throws | effect) \
    /* Calls. The value of one is its first result. */ \
    X(call,         variadic, call_op | safepoint | calls)  /* a Callable; aux: 1 if the profile says that it is cold */ \
    /* A C function that takes the ThreadState first. It may set a pending exception, collect or call managed code. */ \
    X(call_runtime, variadic, call_op | safepoint | calls) \
    X(call_leaf,    variadic, call_op | updates)            /* a short C function that does none of those */ \
    X(call_pure,    variadic, call_op)                      /* a C function of its arguments alone, such as sin */ \
    X(call_native,  variadic, call_op | safepoint | calls)  /* any C function; the thread counts as stopped in it */ \
    X(result,          1, anchored)  /* result imm (from 1) of call a; these directly follow it */ \
    /* Profiling. */ \
    X(observe,         1, profiling_op | effect)             /* adds a to the value profile of this site */ \
    X(loop_entry,      0, profiling_op | safepoint | calls)  /* a poll that counts iterations, and may enter OSR */ \
    X(mark,            0, profiling_op | safepoint | calls)  /* for the interpreter only; aux: Mark */ \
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
};

inline constexpr OpInfo op_table[] = {
#define KILN_OP(name, arity, properties) {#name, arity},
    KILN_IR_OPS(KILN_OP)
#undef KILN_OP
};

/// Apart from `op_table`, so that a test is a single instruction.
inline constexpr uint32_t op_properties[] = {
#define KILN_OP(name, arity, properties) properties,
    KILN_IR_OPS(KILN_OP)
#undef KILN_OP
};
// clang-format on

/// A branch probability of one.
inline constexpr int64_t certain = 1 << 16;
/// An address below this is a null reference plus a field's offset.
inline constexpr int64_t null_page_size = 4096;

constexpr const OpInfo& info(Op op) { return op_table[static_cast<size_t>(op)]; }
constexpr bool has_any(Op op, uint32_t properties) {
    return (op_properties[static_cast<size_t>(op)] & properties) != 0;
}
constexpr bool is_call(Op op) { return has_any(op, call_op); }

constexpr bool is_integer(Type type) { return type == Type::i32 || type == Type::i64; }
constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool is_vector(Type type) { return type == Type::v128 || type == Type::v256; }

/// Of an integer type.
constexpr unsigned width_of(Type type) { return type == Type::i32 ? 32 : 64; }
constexpr uint64_t mask_of(Type type) { return type == Type::i32 ? UINT32_MAX : UINT64_MAX; }
constexpr int64_t max_of(Type type) { return type == Type::i32 ? INT32_MAX : INT64_MAX; }
constexpr int64_t min_of(Type type) { return type == Type::i32 ? INT32_MIN : INT64_MIN; }

constexpr bool is_equality(Condition condition) { return condition == Condition::eq || condition == Condition::ne; }

constexpr bool is_unsigned(Condition condition) {
    using enum Condition;
    return condition == ult || condition == ule || condition == ugt || condition == uge;
}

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

constexpr Condition to_signed(Condition condition) {
    using enum Condition;
    constexpr Condition conditions[] = {eq, ne, lt, le, gt, ge, lt, le, gt, ge};
    return conditions[static_cast<size_t>(condition)];
}

/// The same test with its operands exchanged.
constexpr Condition mirror(Condition condition) {
    using enum Condition;
    constexpr Condition mirrored[] = {eq, ne, gt, ge, lt, le, ugt, uge, ult, ule};
    return mirrored[static_cast<size_t>(condition)];
}

}  // namespace kiln::ir
