// Folds vector operations on constants, and floats that are inserted into a vector only to be extracted again, as the
// fields of Vector4 are.

#include "ir/folder.hpp"
#include "ir/vector_builder.hpp"

namespace kiln::ir {

using V = VectorOp;

namespace {

constexpr uint32_t float_lanes = 4;

/// The f32 that is known to be in a lane of the lower half, or none.
Value float_in(Function& function, Value vector, uint32_t lane) {
    for (uint32_t step = 0; step <= 2 * float_lanes; ++step) {
        Inst inst = function[vector];
        if (inst.op == Op::vector_constant) {
            return function.constant(Type::f32, load_unaligned<uint32_t>(reinterpret_cast<char*>(inst.imm) + lane * 4));
        }
        if (inst.op != Op::vector) break;
        std::span<const Value> operands = function.operands(inst);
        bool takes_float = function[operands.back()].type == Type::f32;
        if (takes_float && (is_vector_op(inst, V::broadcast) || (is_vector_op(inst, V::pad_undefined) && lane == 0)))
            return operands[0];
        if (takes_float && is_vector_op(inst, V::insert)) {
            if (inst.aux == lane) return operands[1];
        } else if (is_vector_op(inst, V::permute, Lane::f32) || is_vector_op(inst, V::permute, Lane::i32)) {
            lane = (inst.aux >> (2 * lane)) % float_lanes;
        } else {
            break;
        }
        vector = operands[0];
    }
    return no_value;
}

/// The v128 whose lane a float was taken from, or none.
Value source_of(const Function& function, Value scalar, uint32_t lane) {
    if (!is_vector_op(function[scalar], V::low_part)) return no_value;
    Value vector = function.operands(scalar)[0];
    if (lane != 0) {
        const Inst& move = function[vector];
        if (!is_vector_op(move, V::permute, Lane::f32) || move.aux % float_lanes != lane) return no_value;
        vector = function.operands(vector)[0];
    }
    return function[vector].type == Type::v128 ? vector : no_value;
}

/// Folds the insertion that completes a vector of four floats, if they are all constants, all equal, or already in
/// place in another vector.
Value fold_last_float(const VectorBuilder& vectors, Value first_three, Value last) {
    Function& function = vectors.build.function;
    Value floats[float_lanes] = {no_value, no_value, no_value, last};
    for (uint32_t lane = 0; lane + 1 < float_lanes; ++lane) floats[lane] = float_in(function, first_three, lane);
    auto all = [&](uint32_t count, auto test) {
        for (uint32_t lane = 0; lane < count; ++lane) {
            if (floats[lane] == no_value || !test(floats[lane], lane)) return false;
        }
        return true;
    };
    if (all(4, [&](Value each, uint32_t) { return function.is_constant(each); })) return vectors.from_scalars(floats);
    if (all(4, [&](Value each, uint32_t) { return each == last; })) return vectors.broadcast(last);
    Value source = source_of(function, floats[0], 0);
    auto is_in_place = [&](Value each, uint32_t lane) { return source_of(function, each, lane) == source; };
    if (source == no_value || !all(3, is_in_place)) return no_value;
    return is_in_place(last, 3) ? source : vectors.insert(source, 3, last);
}

}  // namespace

Value Folder::fold_vector() {
    VectorOpcode opcode(inst_.imm);
    V op = opcode.op();
    Value first = function_.operands(inst_).front();
    Value last = function_.operands(inst_).back();
    VectorBuilder vectors(build_, inst_.type, Lane::f32);
    if (op == V::low_part && inst_.type == Type::f32) return float_in(function_, first, 0);
    if (op == V::insert && inst_.aux == 3 && function_[last].type == Type::f32) {
        return fold_last_float(vectors, first, last);
    }
    if (function_[first].op == Op::vector_constant && op == V::broadcast && !is_float(opcode.lane())) {
        vectors.lane = opcode.lane();
        return vectors.splat(load_unaligned<uint64_t>(reinterpret_cast<const void*>(function_[first].imm)));
    }
    if (!function_.is_constant(first) || !is_vector(inst_.type)) return no_value;
    vectors.lane = size_of(access_of(function_[first].type)) == 8 ? Lane::u64 : Lane::u32;
    if (op == V::from_scalar) return vectors.from_scalar(first);
    return op == V::broadcast ? vectors.broadcast(first) : no_value;
}

}  // namespace kiln::ir
