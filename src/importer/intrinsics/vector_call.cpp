#include "importer/intrinsics/vector_call.hpp"

#include <algorithm>

namespace kiln::importer {

namespace {

/// The value that was just stored in a fresh temporary, or none. Forwarding it keeps constants visible to the
/// expansions.
Value just_stored(const Emitter& e, const Item& item) {
    if (item.borrowed || e.function[item.value].op != Op::slot) return ir::no_value;
    constexpr size_t searched = 12;
    std::span<const Value> block = e.function.blocks[e.block].insts.span();
    for (size_t i = block.size(); i-- > 0 && i + searched >= block.size();) {
        const ir::Inst& inst = e.function[block[i]];
        if (!ir::has_any(inst.op, ir::writes)) continue;
        if (inst.op != Op::store || e.function[inst.a()].op != Op::slot) break;
        if (inst.a() != item.value) continue;
        return inst.imm == 0 && inst.access() == layout_of(item.type)->leaves[0].access ? inst.b() : ir::no_value;
    }
    return ir::no_value;
}

}  // namespace

std::optional<Lane> lane_of(Type* element) {
    using enum types::ElementType;
    switch (element->kind()) {
    case i1: return Lane::i8;
    case u1: return Lane::u8;
    case i2: return Lane::i16;
    case u2: return Lane::u16;
    case i4: return Lane::i32;
    case u4: return Lane::u32;
    case i:
    case i8: return Lane::i64;
    case u:
    case u8: return Lane::u64;
    case r4: return Lane::f32;
    case r8: return Lane::f64;
    default: return std::nullopt;
    }
}

VectorCall::VectorCall(Emitter& emitter, Call& target)
    : VectorBuilder(emitter, ir::Type::none, Lane::u8), e(emitter), call(target) {
    const types::Signature& signature = call.method->signature();
    bool is_usable = !signature.has_this && signature.parameters.size() < longest_shape;
    auto letter_of = [&](Type* each) {
        if (each->is_pointer() || each->is_byref()) return 'p';
        if (each->is_primitive() || each->is_enum()) return 's';
        if (!is_hardware_vector(each)) return '?';
        is_usable &= lane_of(each->arguments()[0]).has_value();
        has_vector64_ |= each->size() == 8;
        if (is_usable && !has_vectors()) {
            type = builder_for(each).type;
            lane = builder_for(each).lane;
        }
        return 'v';
    };
    for (size_t i = 0; is_usable && i < signature.parameters.size(); ++i)
        shape_[shape_size_++] = letter_of(parameter(i));
    letter_of(signature.result);
    if (is_usable) return;
    shape_[0] = '?';
    shape_size_ = 1;
}

VectorBuilder VectorCall::builder_for(Type* vector) const {
    return {e, vector->size() <= 16 ? ir::Type::v128 : ir::Type::v256, *lane_of(vector->arguments()[0])};
}

Value VectorCall::operator[](size_t index) {
    Item item = e.coerce(call.arguments[index], parameter(index));
    if (item.kind != Kind::structure) return item.value;
    if (Value known = just_stored(e, item)) return padded(known);
    return padded(e.load(layout_of(item.type)->leaves[0].access, item.value, 0, item.space));
}

Value VectorCall::padded(Value stored) {
    if (e.type_of(stored) != ir::Type::f64) return stored;
    const VectorBuilder halves(e, ir::Type::v128, Lane::f64);
    return padding == Padding::repeated ? halves.broadcast(stored)
                                        : halves.from_scalar(stored, padding == Padding::zeros);
}

Value VectorCall::cut_to(ir::Type stored, Value vector) const {
    if (stored != ir::Type::f64 || e.type_of(vector) != ir::Type::v128) return vector;
    if (const uint8_t* known = ir::constant_bytes(e.function, vector))
        return e.function.constant(stored, load_unaligned<int64_t>(known));
    return emit(VectorOp::low_part, stored, {vector});
}

std::optional<int64_t> VectorCall::constant(size_t index) {
    const Item& item = call.arguments[index];
    return item.is_integer() ? e.constant_of(item.value) : std::nullopt;
}

bool VectorCall::give(Value value) {
    if (has_vector64_ && call.result_type()->is_struct()) value = cut_to(result_type(), value);
    return importer::give(call, e.assemble(call.result_type(), {&value, 1}));
}

bool VectorCall::store(Value address, Value value) {
    if (has_vector64_) value = cut_to(ir::Type::f64, value);
    e.store(ir::access_of(e.type_of(value)), address, 0, value);
    return importer::give(call);
}

bool expand_from(std::span<const VectorMethod> table, VectorCall& v) {
    std::string_view name = v.call.method->name();
    auto found = std::find_if(table.begin(), table.end(),
                              [&](const VectorMethod& each) { return each.name == name && each.shape == v.shape(); });
    return found != table.end() && found->expand(v);
}

}  // namespace kiln::importer
