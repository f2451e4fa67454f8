// Imports the stack, variable, arithmetic and control-flow instructions.

#include "importer/method_importer.hpp"
#include "support/error.hpp"

namespace kiln::importer {

namespace {

struct Arithmetic {
    Op op;
    bool is_unsigned = false;
};

std::optional<Arithmetic> arithmetic_of(cil::Op op) {
    using enum cil::Op;
    switch (op) {
    case add: return {{Op::add}};
    case sub: return {{Op::sub}};
    case mul: return {{Op::mul}};
    case cil::Op::div: return {{Op::div}};
    case div_un: return {{Op::udiv}};
    case rem: return {{Op::rem}};
    case rem_un: return {{Op::urem}};
    case and_: return {{Op::bit_and}};
    case or_: return {{Op::bit_or}};
    case xor_: return {{Op::bit_xor}};
    case add_ovf: return {{Op::checked_add}};
    case add_ovf_un: return {{Op::checked_add, true}};
    case sub_ovf: return {{Op::checked_sub}};
    case sub_ovf_un: return {{Op::checked_sub, true}};
    case mul_ovf: return {{Op::checked_mul}};
    case mul_ovf_un: return {{Op::checked_mul, true}};
    default: return std::nullopt;
    }
}

std::optional<Op> shift_of(cil::Op op) {
    switch (op) {
    case cil::Op::shl: return Op::shl;
    case cil::Op::shr: return Op::sar;
    case cil::Op::shr_un: return Op::shr;
    default: return std::nullopt;
    }
}

/// The condition that a comparison, or a two-operand branch, tests.
std::optional<Condition> condition_of(cil::Op op) {
    using enum cil::Op;
    switch (op) {
    case ceq:
    case beq: return Condition::eq;
    case bne_un: return Condition::ne;
    case clt:
    case blt: return Condition::lt;
    case ble: return Condition::le;
    case cgt:
    case bgt: return Condition::gt;
    case bge: return Condition::ge;
    case clt_un:
    case blt_un: return Condition::ult;
    case ble_un: return Condition::ule;
    case cgt_un:
    case bgt_un: return Condition::ugt;
    case bge_un: return Condition::uge;
    default: return std::nullopt;
    }
}

bool is_unsigned_branch(cil::Op op) {
    using enum cil::Op;
    return op == bne_un || op == blt_un || op == ble_un || op == bgt_un || op == bge_un;
}

/// Zero-extends an `int32` that is compared with a wider integer. .NET does so for the unsigned branches, but not for
/// `clt.un` and `cgt.un`.
void zero_extend_narrower(Emitter& e, Item& a, Item& b) {
    if ((a.kind == Kind::i32) == (b.kind == Kind::i32)) return;
    Item& narrower = a.kind == Kind::i32 ? a : b;
    narrower = convert(e, narrower, {Kind::native, 64, false});
}

/// Narrows a switch index to `int32`, keeping an out-of-range index out of range.
Value switch_index(Emitter& e, const Item& index, uint32_t count) {
    Value low = e.coerce(index, Kind::i32);
    if (index.kind == Kind::i32) return low;
    return e.select(e.compare(Condition::ult, index.value, e.i64(count)), low, e.i32(static_cast<int32_t>(count)));
}

std::optional<Conversion> conversion_of(cil::Op op) {
    // clang-format off
#define KILN_CONVERSIONS(suffix, kind, bits, is_signed)                             \
    case cil::Op::conv_##suffix:          return {{kind, bits, is_signed}};         \
    case cil::Op::conv_ovf_##suffix:      return {{kind, bits, is_signed, true}};   \
    case cil::Op::conv_ovf_##suffix##_un: return {{kind, bits, is_signed, true, true}};
    switch (op) {
    KILN_CONVERSIONS(i1, Kind::i32, 8, true)    KILN_CONVERSIONS(u1, Kind::i32, 8, false)
    KILN_CONVERSIONS(i2, Kind::i32, 16, true)   KILN_CONVERSIONS(u2, Kind::i32, 16, false)
    KILN_CONVERSIONS(i4, Kind::i32, 32, true)   KILN_CONVERSIONS(u4, Kind::i32, 32, false)
    KILN_CONVERSIONS(i8, Kind::i64, 64, true)   KILN_CONVERSIONS(u8, Kind::i64, 64, false)
    KILN_CONVERSIONS(i, Kind::native, 64, true) KILN_CONVERSIONS(u, Kind::native, 64, false)
    case cil::Op::conv_r4: return {{Kind::f32, 32, true}};
    case cil::Op::conv_r8: return {{Kind::f64, 64, true}};
    case cil::Op::conv_r_un: return {{Kind::f64, 64, true, false, true}};
    default: return std::nullopt;
    }
#undef KILN_CONVERSIONS
    // clang-format on
}

}  // namespace

void MethodImporter::import_instruction(const cil::Instruction& instruction) {
    bool imported = import_call_family(instruction) || import_field(instruction) || import_control(instruction) ||
                    import_numeric(instruction) || import_indirect(instruction) || import_array(instruction) ||
                    import_object(instruction) || import_prefix(instruction);
    KILN_CHECK(imported);
}

/// The commonest instructions, which need no site of their own.
bool MethodImporter::import_basic(const cil::Instruction& instruction) {
    using enum cil::Op;
    switch (instruction.general) {
    case nop:
    case break_: break;
    case ldarg: push(variables_.load(body_.argument(instruction))); break;
    case ldloc: push(variables_.load(body_.local(instruction))); break;
    case ldarga: push(variables_.address(body_.argument(instruction))); break;
    case ldloca: push(variables_.address(body_.local(instruction))); break;
    case ldnull: push(e_.null()); break;
    case ldc_i4: push(int32_item(e_.i32(static_cast<int32_t>(instruction.operand)))); break;
    case ldc_i8: push({Kind::i64, e_.i64(instruction.operand)}); break;
    case ldc_r4: push({Kind::f32, e_.function.constant(ir::Type::f32, instruction.operand)}); break;
    case ldc_r8: push({Kind::f64, e_.function.constant(ir::Type::f64, instruction.operand)}); break;
    case cil::Op::pop: {
        Item dropped = this->pop();
        // Boxing a ref struct throws.
        if (dropped.deferred == Deferred::box && dropped.type->is_byref_like()) e_.realize(dropped);
        break;
    }
    default: return false;
    }
    return true;
}

bool MethodImporter::import_numeric(const cil::Instruction& instruction) {
    cil::Op op = instruction.general;
    if (std::optional<Arithmetic> how = arithmetic_of(op)) {
        std::span<Item> operands = pop(2);
        push(arithmetic(e_, how->op, operands[0], operands[1], how->is_unsigned));
    } else if (std::optional<Conversion> to = conversion_of(op)) {
        import_conversion(instruction, *to);
    } else if (std::optional<Condition> condition = condition_of(op)) {
        std::span<Item> operands = pop(2);
        bool branches = instruction.info().flow == cil::Flow::conditional;
        if (branches && is_unsigned_branch(op)) zero_extend_narrower(e_, operands[0], operands[1]);
        Value holds = comparison(e_, *condition, operands[0], operands[1]);
        if (branches) {
            import_branch(instruction, holds);
        } else {
            push(e_.boolean(holds));
        }
    } else if (std::optional<Op> direction = shift_of(op)) {
        std::span<Item> operands = pop(2);
        push(shift(e_, *direction, operands[0], operands[1]));
    } else if (op == cil::Op::neg || op == cil::Op::not_) {
        push(negation(e_, op == cil::Op::neg ? Op::neg : Op::bit_not, pop()));
    } else if (op == cil::Op::ckfinite) {
        push(check_finite(e_, pop()));
    } else {
        return false;
    }
    return true;
}

void MethodImporter::import_conversion(const cil::Instruction& instruction, Conversion to) {
    // CIL has no conversion from unsigned to float32, and going through float64 would round twice.
    bool narrows_next = instruction.op == cil::Op::conv_r_un && instruction.next < body_.end_of(flow_.block()) &&
                        cil::decode(body_.code, instruction.next).op == cil::Op::conv_r4;
    if (narrows_next) to.kind = Kind::f32;
    push(convert(e_, pop(), to));
}

bool MethodImporter::import_control(const cil::Instruction& instruction) {
    using enum cil::Op;
    switch (instruction.general) {
    case starg: import_store_variable(body_.argument(instruction)); break;
    case stloc: import_store_variable(body_.local(instruction)); break;
    case cil::Op::dup: import_dup(); break;
    case br:
        settle();
        flow_.go(instruction.target());
        break;
    case brtrue: import_branch(instruction, truth(e_, this->pop())); break;
    case brfalse: import_branch(instruction, e_.is_zero(truth(e_, this->pop()))); break;
    case switch_: {
        Value index = switch_index(e_, this->pop(), instruction.switch_count());
        settle();
        flow_.jump_table(index, instruction);
        break;
    }
    case ret: import_return(); break;
    case throw_: e_.throw_through(Helper::throw_object, {e_.coerce(this->pop(), Kind::object)}); break;
    case rethrow: e_.throw_through(Helper::rethrow, {flow_.caught_exception()}); break;
    case leave: flow_.leave(instruction.target()); break;
    case endfinally: flow_.end_finally(); break;
    case endfilter:
        if (!e_.request.filter_clause || scope_.depth != 0) e_.invalid("endfilter is not in a filter");
        emit_return(e_, e_.known(Known::i32), this->pop(), ir::no_value);
        break;
    default: return false;
    }
    return true;
}

bool MethodImporter::import_prefix(const cil::Instruction& instruction) {
    using enum cil::Op;
    switch (instruction.general) {
    case constrained: prefixes_.constrained = body_.type(instruction.token()); break;
    case volatile_: prefixes_.is_volatile = true; break;
    case tail: prefixes_.is_tail = true; break;
    case readonly: prefixes_.is_readonly = true; break;
    case unaligned:
    case no: break;  // both prefixes are safe to ignore
    default: return false;
    }
    return true;
}

void MethodImporter::import_store_variable(uint32_t index) {
    Item item = pop();
    settle();
    variables_.store(index, item, flow_.dominates_rest());
}

void MethodImporter::import_dup() {
    Item item = pop();
    if (item.deferred == Deferred::box) e_.realize(item);
    item.variable = Item::no_variable;
    // The two items now share one temporary, so neither may modify it.
    item.borrowed = item.kind == Kind::structure && item.deferred == Deferred::no;
    push(item);
    push(item);
}

void MethodImporter::import_branch(const cil::Instruction& instruction, Value condition) {
    settle();
    flow_.branch(condition, instruction.target(), instruction.next);
}

void MethodImporter::import_return() {
    if (flow_.is_in_try() || flow_.is_in_handler()) e_.invalid("ret is inside an exception clause");
    Item result = body_.own_signature.result->is_void() ? Item{} : pop();
    if (!stack_.empty()) e_.invalid("the stack is not empty at ret");
    finish_with(result);
}

void MethodImporter::finish_with(Item result) {
    Type* type = body_.own_signature.result;
    if (scope_.depth == 0) {
        return emit_return(e_, type, result, is_passed_by_address(type) ? variables_.result_address() : ir::no_value);
    }
    bool can_stay_deferred = result.deferred != Deferred::no && result.kind == kind_of(type);
    returns_.add(type->is_void() || can_stay_deferred ? result : e_.coerce(result, type));
}

}  // namespace kiln::importer
