#include "importer/intrinsics/arm/neon.hpp"

#include <algorithm>
#include <utility>

#include "importer/merge.hpp"
#include "os/arm_features.hpp"

namespace kiln::importer::neon {

namespace {

Type* vector_in(Type* type) { return is_hardware_vector(type) ? type : type->arguments()[0]; }

void throw_out_of_range(Emitter& e) {
    call_direct(e, {e.loader.corelib_type("System", "ThrowHelper")->get_method("ThrowArgumentOutOfRangeException", 0)});
    if (e.live()) e.unreachable();
    e.suspend();
}

/// From 0 for the lowest valid value. A second immediate that is absent has one valid value, and no argument.
Value rank_of(VectorCall& v, Immediate immediate) {
    if (immediate.argument == v.shape().size()) return v.e.i32(0);
    return v.e.binary(Op::sub, v[immediate.argument], v.e.i32(static_cast<int32_t>(immediate.lowest)));
}

}  // namespace

Lane lane_in(Type* type) { return lane_of(vector_in(type)->arguments()[0]).value_or(Lane::u8); }

uint32_t width_in(Type* type) { return vector_in(type)->size(); }

std::span<Value> vectors_of(VectorCall& v, size_t first, size_t end) {
    constexpr size_t most = 4;
    const std::span<Value> vectors = v.e.arena().array<Value>(most);
    size_t count = 0;
    for (size_t index = first; index < end; ++index) {
        if (v.shape()[index] == 'v') {
            vectors[count++] = v[index];
            continue;
        }
        const Item tuple = v.e.coerce(v.call.arguments[index], v.parameter(index));
        for (const ir::Leaf leaf : layout_of(tuple.type)->leaves)
            vectors[count++] = v.padded(v.e.load(leaf.access, tuple.value, leaf.offset, tuple.space));
    }
    return vectors.first(count);
}

bool give_vectors(VectorCall& v, std::span<const Value> vectors) {
    const std::span<Value> leaves = v.e.arena().array<Value>(vectors.size());
    for (size_t i = 0; i < vectors.size(); ++i) leaves[i] = v.cut_to(v.result_type(), vectors[i]);
    return give(v.call, v.e.assemble(v.call.result_type(), leaves));
}

Value duplicate(Emitter& e, Value vector, Lane lane, uint32_t index) {
    constexpr uint32_t dup = 0x4E000400;
    return ir::arm::emit(e, {dup | (2 * index + 1) << ir::log2_size(lane) << 16}, {&vector, 1});
}

Value look_up(Emitter& e, uint32_t q, Value table, Value indices, Value fallback) {
    constexpr uint32_t tbl = 0x0E000000, tbx = 0x0E001000;
    if (fallback == ir::no_value) return ir::arm::emit(e, {tbl | q}, {{table, indices}});
    return ir::arm::emit(e, {tbx | q, true}, {{fallback, table, indices}});
}

bool with_immediates(VectorCall& v, Immediate first, Immediate second,
                     const std::function<void(uint32_t, uint32_t)>& expand) {
    Emitter& e = v.e;
    const Value major = rank_of(v, first), minor = rank_of(v, second);
    const auto is_valid = [&](Value rank, Immediate immediate) {
        return e.compare(Condition::ult, rank, e.i32(static_cast<int32_t>(immediate.count)));
    };
    const Value both = e.binary(Op::add, e.binary(Op::mul, major, e.i32(static_cast<int32_t>(second.count))), minor);
    const Value choice =
        e.select(e.binary(Op::bit_and, is_valid(major, first), is_valid(minor, second)), both, e.i32(-1));
    const auto expand_case = [&](uint32_t number) {
        expand(first.lowest + number / second.count, second.lowest + number % second.count);
        return true;
    };
    if (const std::optional<int64_t> known = e.constant_of(choice); known && *known >= 0)
        return expand_case(static_cast<uint32_t>(*known));
    if (v.call.method != e.request.method) {
        const Value self = e.method_constant(v.call.method);
        return give(v.call, emit_call(e, self, v.call.method->signature(), v.call.arguments, false));
    }
    const uint32_t count = first.count * second.count;
    const std::span<ir::BlockId> cases = e.arena().array<ir::BlockId>(count + 1);
    for (ir::BlockId& block : cases) block = e.function.add_block();
    e.jump_table(choice, cases);
    e.resume(cases[count], never);
    throw_out_of_range(e);
    Merge merge(e);
    for (uint32_t number = 0; number < count; ++number) {
        e.resume(cases[number], 1.0F / static_cast<float>(count));
        expand_case(number);
        merge.add(v.call.result);
    }
    return give(v.call, merge.finish());
}

bool with_immediate(VectorCall& v, Immediate only, const std::function<void(uint32_t)>& expand) {
    return with_immediates(v, only, {v.shape().size(), 0, 1}, [&](uint32_t value, uint32_t) { expand(value); });
}

}  // namespace kiln::importer::neon

bool kiln::importer::supports_arm_class(std::string_view name) {
    const ArmFeatures has = arm_features();
    const std::pair<std::string_view, bool> classes[] = {
        {"ArmBase", true}, {"AdvSimd", true}, {"Crc32", has.crc32}, {"Dp", has.dot_product},
        {"Rdm", has.rdm},  {"Aes", has.aes},  {"Sha1", has.sha1},   {"Sha256", has.sha256}};
    return std::ranges::find(classes, std::pair(name, true)) != std::end(classes);
}

bool kiln::importer::expand_arm(VectorCall& v) {
    if (v.shape().find('p') != std::string_view::npos) return neon::expand_memory(v);
    if (!v.has_vectors()) return neon::expand_scalar(v);
    return neon::expand_lanes(v) || neon::expand_instruction(v);
}
