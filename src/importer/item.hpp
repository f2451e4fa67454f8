#pragma once

#include "ir/function.hpp"
#include "types/loader.hpp"

namespace kiln::importer {

using ir::Access;
using ir::Condition;
using ir::Op;
using ir::Space;
using ir::Value;
using types::Field;
using types::Known;
using types::Method;
using types::Type;

/// The types of CIL's evaluation stack, with float32 and float64 distinguished.
enum class Kind : uint8_t { none, i32, i64, native, f32, f64, object, byref, structure };

/// A value whose IR has not been emitted yet, because the next instruction can often fold it away. `Emitter::realize`
/// materialises it.
enum class Deferred : uint8_t {
    no,
    box,           ///< a box of `type`; `value` is its content or, for a struct, the address of a private copy
    type_object,   ///< the `RuntimeType` of the `Type*` in `value`
    type_handle,   ///< a `RuntimeTypeHandle`, likewise
    field_handle,  ///< a `RuntimeFieldHandle` of the `Field*` in `value`
};

/// An entry of the evaluation stack, with what is statically known about it.
struct Item {
    static constexpr uint32_t no_variable = UINT32_MAX;

    Kind kind = Kind::none;
    Value value = ir::no_value;  ///< for a struct, its address
    /// A struct's type; an object's class, if known; or a small integer type whose range the value is in.
    Type* type = nullptr;
    bool exact = false;  ///< the object's class is exactly `type`
    bool non_null = false;
    /// A struct that has not been copied yet: it aliases the memory that it was loaded from, and must be copied before
    /// that can change. Any other struct is in a temporary that its consumer may modify.
    bool borrowed = false;
    Space space = Space::unknown;  ///< the alias class of a byref's target, or of a borrowed struct
    Deferred deferred = Deferred::no;
    uint32_t variable = no_variable;  ///< the variable whose address this is, straight after `ldloca` or `ldarga`

    bool is_float() const { return kind == Kind::f32 || kind == Kind::f64; }
    bool is_integer() const { return kind == Kind::i32 || kind == Kind::i64 || kind == Kind::native; }
};

inline Item int32_item(Value value) { return {Kind::i32, value}; }
inline Item native_item(Value value) { return {Kind::native, value}; }
inline Item address_item(Value value, Space space = Space::unknown) {
    return {.kind = Kind::byref, .value = value, .non_null = true, .space = space};
}
inline Item new_object_item(Value value, Type* type) {
    return {.kind = Kind::object, .value = value, .type = type, .exact = true, .non_null = true};
}

Kind kind_of(Type* type);

constexpr ir::Type ir_type_of(Kind kind) {
    using enum ir::Type;
    constexpr ir::Type types[] = {none, i32, i64, i64, f32, f64, i64, i64, i64};
    return types[static_cast<size_t>(kind)];
}

/// A memory location whose base has been checked for null.
struct Place {
    Value base;
    int64_t offset = 0;
    Space space = Space::unknown;
    bool is_volatile = false;
};

}  // namespace kiln::importer
