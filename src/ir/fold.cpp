#include "ir/fold.hpp"

#include <bit>
#include <utility>

#include "ir/evaluate.hpp"
#include "ir/folder.hpp"
#include "types/object.hpp"

namespace kiln::ir {

namespace {

/// Sets every bit below the highest set bit.
uint64_t smear(uint64_t bits) { return bits == 0 ? 0 : UINT64_MAX >> std::countl_zero(bits); }

uint64_t possible_bits_of_operation(const Function& function, const Inst& inst, int depth) {
    auto of = [&](Value operand) {
        return function.may_be_address(operand) ? UINT64_MAX : possible_bits(function, operand, depth - 1);
    };
    auto count = [&] { return function[inst.b()].imm & (width_of(inst.type) - 1); };
    uint64_t all = mask_of(inst.type);
    switch (inst.op) {
    case Op::bit_and: return of(inst.a()) & of(inst.b());
    case Op::bit_or:
    case Op::bit_xor: return of(inst.a()) | of(inst.b());
    case Op::select: return of(inst.b()) | of(inst.c());
    case Op::zext8: return of(inst.a()) & UINT8_MAX;
    case Op::zext16: return of(inst.a()) & UINT16_MAX;
    case Op::zext32:
    case Op::truncate: return of(inst.a()) & UINT32_MAX;
    case Op::shl: return function.is_constant(inst.b()) ? (of(inst.a()) << count()) & all : all;
    case Op::shr: return function.is_constant(inst.b()) ? of(inst.a()) >> count() : smear(of(inst.a()));
    case Op::udiv: return smear(of(inst.a()));
    case Op::urem: return smear(of(inst.b()));
    case Op::add:
    case Op::mul: {
        uint64_t left = of(inst.a());
        if (left == all) return all;
        uint64_t right = of(inst.b()), most = 0;
        bool wraps = inst.op == Op::add ? __builtin_add_overflow(left, right, &most)
                                        : __builtin_mul_overflow(left, right, &most);
        return wraps ? all : smear(most) & all;
    }
    default: return all;
    }
}

}  // namespace

uint64_t possible_bits(const Function& function, Value value, int depth) {
    const Inst& inst = function[value];
    switch (inst.op) {
    case Op::constant: return static_cast<uint64_t>(inst.imm) & mask_of(inst.type);
    case Op::compare: return 1;
    case Op::clz:
    case Op::ctz:
    case Op::popcount: return width_of(inst.type) * 2 - 1;
    case Op::load:
        if (inst.access() == Access::u8) return UINT8_MAX;
        if (inst.access() == Access::u16) return UINT16_MAX;
        return inst.space == Space::length ? INT32_MAX : mask_of(inst.type);
    default: break;
    }
    if (depth > 0) return possible_bits_of_operation(function, inst, depth);
    return inst.op == Op::zext32 ? UINT32_MAX : mask_of(inst.type);
}

bool is_usable_address(const Function& function, Value value, int depth) {
    const Inst& inst = function[value];
    if (inst.non_null) return true;
    switch (inst.op) {
    case Op::constant: return static_cast<uint64_t>(inst.imm) >= null_page_size;
    case Op::slot:
    case Op::thread:
    case Op::allocate:
    case Op::allocate_array: return true;
    case Op::add: return depth > 0 && is_usable_address(function, inst.a(), depth - 1);
    default: return false;
    }
}

Value fold(Builder& builder, Inst& inst) { return Folder(builder, inst).run(); }

Value Folder::run() {
    if (has_any(inst_.op, scalar_op)) {
        if (function_.may_be_address(inst_.a()) || function_.may_be_address(inst_.b())) follow_addresses();
        if (a().op == Op::constant) {
            if (Value folded = fold_constants()) return folded;
            if (has_any(inst_.op, commutative)) std::swap(inst_.operands[0], inst_.operands[1]);
        }
        if (is_float(inst_.type) && has_any(inst_.op, arithmetic_op)) return fold_real();
    }
    switch (inst_.op) {
    case Op::add: return fold_add();
    case Op::sub: return fold_sub();
    case Op::mul: return fold_mul();
    case Op::div:
    case Op::udiv:
    case Op::rem:
    case Op::urem: return fold_division();
    case Op::neg:
    case Op::bit_not:
    case Op::byte_swap:
    case Op::bitcast: return a().op == inst_.op ? a().a() : no_value;
    case Op::bit_and: return fold_and();
    case Op::bit_or:
    case Op::bit_xor: return fold_or_xor();
    case Op::shl:
    case Op::shr:
    case Op::sar:
    case Op::rol:
    case Op::ror: return fold_shift();
    case Op::checked_add:
    case Op::checked_sub:
    case Op::checked_mul: return fold_checked();
    case Op::sext8:
    case Op::zext8:
    case Op::sext16:
    case Op::zext16: return fold_narrowing();
    case Op::sext32:
    case Op::zext32:
    case Op::truncate:
    case Op::int_to_float:
    case Op::uint_to_float:
    case Op::float_to_float: return fold_conversion();
    case Op::compare: return fold_compare();
    case Op::select: return fold_select();
    case Op::vector: return fold_vector();
    case Op::load:
    case Op::store: return fold_memory();
    case Op::copy: return inst_.a() == inst_.b() ? drop() : no_value;
    case Op::check_null:
    case Op::check_address:
    case Op::check_bounds:
    case Op::trap_if: return fold_check();
    default: return no_value;
    }
}

/// One operand may be an address; see `Addresses`.
void Folder::follow_addresses() {
    const auto is_large = [](const Inst& inst) { return inst.op == Op::constant && inst.imm >= Addresses::lowest; };
    const bool are_both_large = is_large(a()) && is_large(b());
    bool is_harmless = inst_.op == Op::select;
    if (inst_.op == Op::add) is_harmless = !are_both_large;
    if (inst_.op == Op::sub) is_harmless = b().op == Op::constant && !is_large(b());
    if (inst_.op == Op::compare) is_harmless = !are_both_large || is_equality(inst_.condition());
    if (!is_harmless) function_.addresses.note_examined();
}

/// Of two integer constants, either of which may be an address.
Value Folder::sum_of(Value first, Value second, Symbol symbol) {
    const auto sum = static_cast<int64_t>(static_cast<uint64_t>(function_[first].imm) + function_[second].imm);
    for (const Value source : {first, second}) {
        if (function_.may_be_address(source))
            function_.addresses.add_origin(function_.arena, {sum, function_[source].imm});
    }
    return function_.constant(inst_.type, sum, symbol);
}

Value Folder::fold_constants() {
    for (Value operand : function_.operands(inst_)) {
        if (!function_.is_constant(operand)) return no_value;
    }
    if (inst_.op == Op::select) return no_value;  // its own rule keeps the symbol
    std::optional<int64_t> result = evaluate(inst_, a().type, a().imm, b().imm, function_[inst_.c()].imm);
    if (!result) return no_value;
    if (inst_.op == Op::sub && function_.may_be_address(inst_.a())) return fold_sub();
    if (inst_.op != Op::add || inst_.type != Type::i64) return function_.constant(inst_.type, *result);
    if (a().imm == 0 || b().imm == 0) return b().imm == 0 ? inst_.a() : inst_.b();
    return sum_of(inst_.a(), inst_.b(), Symbol{a().aux} == Symbol::none ? Symbol::none : Symbol::static_data);
}

Value Folder::fold_check() {
    switch (inst_.op) {
    case Op::trap_if: return is(inst_.a(), 0) ? drop() : no_value;
    case Op::check_bounds: {
        if (b().op == Op::constant && bits(inst_.a()) < bits(inst_.b())) return drop();
        if (a().op == Op::urem && a().b() == inst_.b()) return drop();
        Condition condition = Condition::ult;
        return narrow_operands(condition) ? run() : no_value;
    }
    default: return is_usable_address(function_, inst_.a()) ? drop() : no_value;
    }
}

Value Folder::fold_memory() {
    while (with_constant(a(), Op::add) && fits_i32(right(a())) && fits_i32(inst_.imm + right(a()))) {
        inst_.imm += right(a());
        inst_.operands[0] = a().a();
    }
    if (inst_.op == Op::load) {
        if (!is_invariant(inst_.space) || (a().op != Op::allocate && a().op != Op::allocate_array)) return no_value;
        if (inst_.imm == 0 && inst_.type == Type::i64) return a().a();
        bool is_length = inst_.imm == types::Array::length_offset && inst_.access() == Access::i32;
        return a().op == Op::allocate_array && is_length ? become(Op::truncate, a().b()) : no_value;
    }
    uint32_t size = size_of(inst_.access());
    if (size < 8 && function_.may_be_address(inst_.b())) function_.addresses.note_examined();
    while ((size == 1 && (b().op == Op::sext8 || b().op == Op::zext8)) ||
           (size <= 2 && (b().op == Op::sext16 || b().op == Op::zext16))) {
        inst_.operands[1] = b().a();
    }
    if (inst_.access() == Access::ref && is(inst_.b(), 0)) inst_.no_barrier = true;
    return no_value;
}

}  // namespace kiln::ir
