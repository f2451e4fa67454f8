#include "opt/loops/vector_plan.hpp"

#include <algorithm>

namespace kiln::opt {

namespace {
constexpr uint32_t most_accesses = 8;
}  // namespace

bool VectorPlan::is_possible() {
    test = find_test();
    if (!test || test.right_stride != 0 || is_inside(test.right) || test.condition != Condition::lt) return false;
    counter = function_[test.left].a();
    if (function_[test.left].op != Op::add || function_[counter].op != Op::phi || next(counter) != test.left)
        return false;
    if (!std::all_of(body.begin(), body.end(), [&](Value value) { return survey(value); })) return false;
    if (streams.empty() || streams.size() > most_accesses) return false;
    is_narrow = widest < 4 && reductions.empty();
    if (!is_narrow) widest = std::max(widest, 4U);
    for (const Stream& stream : streams) {
        const Inst& access = function_[stream.access];
        bool is_store = access.op == Op::store;
        if (ir::size_of(access.access()) < std::min(widest, 4U) && (is_narrow || is_store)) return false;
        if (is_store && !accept(access.b())) return false;
    }
    return std::all_of(reductions.begin(), reductions.end(), [&](Value phi) { return accept_reduction(phi); });
}

/// Follows a reduction chain backward: if `value` derives from `phi` by `op` alone, returns the operand that leads
/// there.
Value VectorPlan::link_toward(Value phi, Value value, Op op) const {
    const Inst& inst = function_[value];
    if (inst.op != op || !is_inside(value)) return no_value;
    if (inst.a() == phi || inst.b() == phi) return phi;
    return link_toward(phi, inst.a(), op) != no_value ? inst.a() : no_value;
}

bool VectorPlan::survey(Value value) {
    const Inst& inst = function_[value];
    if (inst.op == Op::phi) {
        if (is_linear(value)) return true;
        reductions.push_back(arena_, value);
        return is_integer(inst.type);
    }
    if (inst.op != Op::load && inst.op != Op::store) {
        return inst.op == Op::poll || inst.op == Op::branch || is_movable(function_, inst);
    }
    if (inst.is_volatile || inst.access() == Access::ref || is_vector(type_of(inst.access()))) return false;
    Value extension = no_value;
    if (address_stride(inst.a(), extension) != ir::size_of(inst.access())) return false;
    streams.push_back(arena_, {value, extension});
    widest = std::max(widest, ir::size_of(inst.access()));
    return true;
}

std::optional<int64_t> VectorPlan::address_stride(Value value, Value& extension) const {
    const Inst& inst = function_[value];
    if (is_linear(value)) return constant_stride(value);
    if (inst.op == Op::zext32 || inst.op == Op::sext32) {
        extension = value;
        return is_linear(inst.a()) ? constant_stride(inst.a()) : std::nullopt;
    }
    if (inst.op == Op::add && is_available(inst.a())) return address_stride(inst.b(), extension);
    if (inst.op == Op::add && is_available(inst.b())) return address_stride(inst.a(), extension);
    if (inst.op != Op::shl || !function_.is_constant(inst.b()) || function_[inst.b()].imm > 3) return std::nullopt;
    std::optional<int64_t> inner = address_stride(inst.a(), extension);
    return inner ? std::optional(*inner * (1 << function_[inst.b()].imm)) : std::nullopt;
}

/// Checks only the chain itself. If other vectorised code uses a link of it, `accept` reaches the phi and refuses.
bool VectorPlan::accept_reduction(Value phi) {
    Op op = function_[next(phi)].op;
    if (op != Op::add && op != Op::bit_and && op != Op::bit_or && op != Op::bit_xor) return false;
    for (Value value = next(phi); value != phi;) {
        Value link = link_toward(phi, value, op);
        const Inst& inst = function_[value];
        if (link == no_value || !accept(inst.a() == link ? inst.b() : inst.a())) return false;
        value = link;
    }
    return true;
}

/// Whether the value can be vectorised.
bool VectorPlan::accept(Value value) {
    const Inst& inst = function_[value];
    if (is_vector(inst.type) || (is_narrow && inst.type != Type::i32)) return false;
    if (!is_narrow) widest = std::max(widest, size_of(inst.type));
    if (is_available(value) || inst.op == Op::load) return true;
    if (std::find(accepted_.begin(), accepted_.end(), value) != accepted_.end()) return true;
    accepted_.push_back(arena_, value);
    if (inst.op == Op::phi) return is_linear(value) && constant_stride(value);
    if (has_any(inst.op, shift_op)) return !is_narrow && is_available(inst.b()) && accept(inst.a());
    if (inst.op == Op::select) {
        const Inst& compare = function_[inst.a()];
        bool is_mask = compare.op == Op::compare && function_[compare.a()].type == inst.type && is_integer(inst.type);
        return !is_narrow && is_mask && accept(compare.a()) && accept(compare.b()) && accept(inst.b()) &&
               accept(inst.c());
    }
    std::span<Value> operands = function_.operands(value);
    return is_lane_wise(inst) && std::all_of(operands.begin(), operands.end(), [&](Value of) { return accept(of); });
}

bool VectorPlan::is_lane_wise(const Inst& inst) const {
    switch (inst.op) {
    case Op::add:
    case Op::sub:
    case Op::neg:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::bit_not:
    case Op::abs:
    case Op::sqrt:
    case Op::fma:
    case Op::sext32:
    case Op::zext32:
    case Op::float_to_float: return true;
    case Op::mul: return inst.type != Type::i64;
    case Op::div: return is_float(inst.type);
    case Op::int_to_float: return function_[inst.a()].type == Type::i32;
    case Op::sext8:
    case Op::zext8: return is_narrow && widest == 1;
    case Op::sext16:
    case Op::zext16: return is_narrow;
    default: return false;
    }
}

}  // namespace kiln::opt
