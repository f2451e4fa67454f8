// The vector operations that move lanes or change their size.

#include <algorithm>

#include "backend/arm64/select/selector.hpp"
#include "support/error.hpp"

namespace kiln::backend::arm64 {

using V = ir::VectorOp;

namespace {

/// The `aux` of a `permute` of four lanes.
constexpr uint8_t order(int first, int second, int third, int fourth) {
    return static_cast<uint8_t>(first | second << 2 | third << 4 | fourth << 6);
}

}  // namespace

Part Selector::bytes_constant(std::span<const uint8_t, 16> bytes) {
    const auto address =
        reinterpret_cast<int64_t>(machine_.arena.copy<uint8_t>(std::span<const uint8_t>(bytes)).data());
    return used(machine_.add_vreg({.type = Type::v128, .remat_op = Op::vector_constant, .bits = address}));
}

/// Each step doubles the lanes. The first can take them from the upper half.
void Selector::select_widen(const Inst& inst) {
    const ir::Lane lane = ir::VectorOpcode(inst.imm).lane();
    const Value a = function_.operands(current_)[0];
    bool is_upper = is_vector_op(a, V::permute) && ir::size_of(ir::VectorOpcode(number(a)).lane()) == 4 &&
                    at(a).aux == order(2, 3, 2, 3) && folds(a, Op::vector);
    Part value = use(is_upper ? function_.operands(a)[0] : a);
    const Unary of_lower = ir::is_float(lane) ? Unary{&A::fcvtl} : ir::is_signed(lane) ? &A::sxtl : &A::uxtl;
    const Unary of_upper = ir::is_float(lane) ? Unary{&A::fcvtl2} : ir::is_signed(lane) ? &A::sxtl2 : &A::uxtl2;
    for (unsigned size = ir::size_of(lane); size < inst.aux; size *= 2, is_upper = false) {
        value = apply(is_upper ? of_upper : of_lower, lanes_of(size * 2), lanes_of(size, is_upper ? 16 : 8),
                      size * 2 == inst.aux ? result() : new_vector(), value);
    }
}

void Selector::select_permute(const Inst& inst) {
    const ir::Lane lane = ir::VectorOpcode(inst.imm).lane();
    KILN_CHECK(lane != ir::Lane::i64);
    const Part a = use(function_.operands(current_)[0]);
    const int low = inst.aux & 1 ? 2 : 0, high = inst.aux & 2 ? 2 : 0;
    const uint8_t words = lane == ir::Lane::f64 ? order(low, low + 1, high, high + 1) : inst.aux;
    const int first = words & 3;
    if (words == order(first, first, first, first)) return encoded({result(), a})->dup(lanes_of(4), lanes_of(4), first);
    switch (words) {
    case order(0, 1, 2, 3): emit(Idiom::move, {result(), a}).reuses_source = true; return;
    case order(0, 1, 0, 1):
    case order(2, 3, 2, 3): return encoded({result(), a})->dup(lanes_of(8), lanes_of(8), first / 2);
    case order(1, 2, 3, 0):
    case order(2, 3, 0, 1):
    case order(3, 0, 1, 2): return encoded({result(), a, a})->ext(lanes_of(1), lanes_of(1), lanes_of(1), first * 4);
    case order(1, 0, 3, 2): return encoded({result(), a})->rev64(lanes_of(4), lanes_of(4));
    case order(0, 0, 2, 2): return void(apply(&A::trn1, 4, result(), a, a));
    case order(1, 1, 3, 3): return void(apply(&A::trn2, 4, result(), a, a));
    case order(0, 0, 1, 1): return void(apply(&A::zip1, 4, result(), a, a));
    case order(2, 2, 3, 3): return void(apply(&A::zip2, 4, result(), a, a));
    case order(0, 2, 0, 2): return void(apply(&A::uzp1, 4, result(), a, a));
    case order(1, 3, 1, 3): return void(apply(&A::uzp2, 4, result(), a, a));
    default: break;
    }
    uint8_t sources[16];
    for (int byte = 0; byte < 16; ++byte)
        sources[byte] = static_cast<uint8_t>((words >> byte / 4 * 2 & 3) * 4 + byte % 4);
    apply(&A::tbl, 1, result(), a, bytes_constant(sources));
}

void Selector::select_sum(Value vector, ir::Lane lane) {
    const unsigned size = ir::size_of(lane);
    const a64::VRegister scalar = scalar_register(v0, size);
    if (!ir::is_float(lane))
        return void(
            apply(size == 8 ? Unary{&A::addp} : Unary{&A::addv}, scalar, lanes_of(size), result(), use(vector)));
    const Part pair = size == 8 ? use(vector) : apply(&A::faddp, size, new_vector(), use(vector), use(vector));
    apply(&A::faddp, scalar, lanes_of(size, size * 2), result(), pair);
}

void Selector::select_lane_move(const Inst& inst) {
    const ir::VectorOpcode opcode(inst.imm);
    const ir::Lane lane = opcode.lane();
    const unsigned size = ir::size_of(lane);
    const a64::VRegister v = lanes_of(size);
    const a64::Register r = integer_register(x0, size);
    const std::span<const Value> operands = function_.operands(current_);
    const Value a = operands.front();
    const Value b = operands.back();
    const auto index = static_cast<int>(inst.aux % (16 / size));
    switch (opcode.op()) {
    case V::sum: return select_sum(a, lane);
    case V::widen: return select_widen(inst);
    case V::narrow: return encoded({result(), use(a)})->fcvtn(lanes_of(4, 8), v);
    case V::from_int32: {
        const Part integers = size == 4 ? use(a) : apply(&A::sxtl, v, lanes_of(4, 8), new_vector(), use(a));
        return encoded({result(), integers})->scvtf(v, v);
    }
    case V::from_scalar:
        // Writing a scalar clears the rest of its register.
        if (absorbs_load(a) && at(a).access() != ir::Access::i8 && at(a).access() != ir::Access::i16) {
            return load(vreg_of(current_), memory_of(at(a)));
        }
        return encoded({result(), use(a)})->fmov(scalar_register(v0, size), r);
    case V::broadcast:
        if (is_vector_op(a, V::from_scalar) && size_of(type_of(function_.operands(a)[0])) >= size) {
            return encoded({result(), use(function_.operands(a)[0])})->dup(v, r);
        }
        return encoded({result(), use(a)})->dup(v, v, 0);
    case V::extract: return encoded({result(), use(a)})->umov(r, v, index);
    case V::insert: {
        const auto instruction = encoded({result(Role::tied_def), tied_source(a), use(b)});
        return ir::is_float(lane) ? instruction->ins(v, index, v, 0) : instruction->ins(v, index, r);
    }
    case V::pad_undefined: emit(Idiom::move, {result(), use(a)}).reuses_source = true; return;
    case V::permute: return select_permute(inst);
    case V::shift_bytes:
        if (inst.aux >= 16) return encoded({result()})->movi(v, 0);
        return encoded({result(), use(a), used(vector_constant(Type::v128, 0))})->ext(v, v, v, inst.aux);
    case V::pack_signed:
    case V::pack_unsigned: {
        const bool is_signed = opcode.op() == V::pack_signed;
        const Part lower = apply(is_signed ? &A::sqxtn : &A::sqxtun, lanes_of(size / 2, 8), v, new_vector(), use(a));
        const auto instruction = encoded({result(Role::tied_def), hidden(lower), use(b)});
        return is_signed ? instruction->sqxtn2(lanes_of(size / 2), v) : instruction->sqxtun2(lanes_of(size / 2), v);
    }
    default: fail<InternalError>("AArch64 has no instruction for '{}'", ir::info(opcode.op()).name);
    }
}

}  // namespace kiln::backend::arm64
