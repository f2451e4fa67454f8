// The Arm intrinsics that move lanes, or look them up in a table.

#include "importer/intrinsics/arm/instruction_table.hpp"

namespace kiln::importer::neon {

namespace {

uint32_t q_of(Type* vector) { return width_in(vector) == 16 ? q_bit : 0; }

bool broadcast(VectorCall& v) { return v.give(v.broadcast(v[0])); }

bool broadcast_lane(VectorCall& v) {
    return with_immediate(v, lane_index(1, v.parameter(0)),
                          [&](uint32_t index) { v.give(duplicate(v.e, v[0], v.lane, index)); });
}

bool extract(VectorCall& v) {
    return with_immediate(v, lane_index(1, v.parameter(0)), [&](uint32_t index) { v.give(v.extract(v[0], index)); });
}

bool insert(VectorCall& v) {
    return with_immediate(v, lane_index(1, v.parameter(0)),
                          [&](uint32_t index) { v.give(v.insert(v[0], index, v[2])); });
}

void move_lane(VectorCall& v, uint32_t to, uint32_t from) {
    constexpr uint32_t ins = 0x6E000400;
    const size_t scale = ir::log2_size(v.lane);
    v.give(ir::arm::emit(v.e, {ins | (2 * to + 1) << scale << 16 | from << scale << 11, true}, {{v[0], v[2]}}));
}

bool insert_first_lane(VectorCall& v) {
    return with_immediate(v, lane_index(1, v.parameter(0)), [&](uint32_t to) { move_lane(v, to, 0); });
}

bool insert_lane(VectorCall& v) {
    return with_immediates(v, lane_index(1, v.parameter(0)), lane_index(3, v.parameter(2)),
                           [&](uint32_t to, uint32_t from) { move_lane(v, to, from); });
}

bool extract_vector(VectorCall& v) {
    constexpr uint32_t ext = 0x2E000000;
    return with_immediate(v, lane_index(2, v.parameter(0)), [&](uint32_t index) {
        v.give(ir::arm::emit(v.e, {ext | q_of(v.parameter(0)) | index * ir::size_of(v.lane) << 11}, {{v[0], v[1]}}));
    });
}

/// Reverses the `part`s within each lane.
template <Lane part>
bool reverse(VectorCall& v) {
    constexpr Encoding rev16 = table::misc(1), rev32 = table::misc(0, u_bit), rev64 = table::misc(0);
    const Encoding encoding = ir::size_of(v.lane) == 2 ? rev16 : ir::size_of(v.lane) == 4 ? rev32 : rev64;
    return v.give(ir::arm::emit(v.e, {encoding.word | size_field(part) | q_of(v.parameter(0))}, {{v[0]}}));
}

/// One register of the table at a time, so that they need not be consecutive.
template <bool has_fallback>
bool table_lookup(VectorCall& v) {
    constexpr size_t table = has_fallback ? 1 : 0;
    const VectorBuilder bytes = builder(v, Lane::u8);
    const Value indices = v[table + 1];
    Value found = has_fallback ? v[0] : ir::no_value;
    uint64_t passed = 0;
    for (const Value part : vectors_of(v, table, table + 1)) {
        const Value within = passed == 0 ? indices : bytes.binary(Op::sub, indices, bytes.splat(passed));
        found = look_up(v.e, q_of(v.call.result_type()), part, within, found);
        passed += 16;
    }
    return v.give(found);
}

constexpr VectorMethod methods[] = {
    {"DuplicateToVector64", "s", broadcast},
    {"DuplicateToVector128", "s", broadcast},
    {"DuplicateSelectedScalarToVector64", "vs", broadcast_lane},
    {"DuplicateSelectedScalarToVector128", "vs", broadcast_lane},
    {"Extract", "vs", extract},
    {"Insert", "vss", insert},
    {"InsertScalar", "vsv", insert_first_lane},
    {"InsertSelectedScalar", "vsvs", insert_lane},
    {"ExtractVector64", "vvs", extract_vector},
    {"ExtractVector128", "vvs", extract_vector},
    {"ReverseElement8", "v", reverse<Lane::u8>},
    {"ReverseElement16", "v", reverse<Lane::u16>},
    {"ReverseElement32", "v", reverse<Lane::u32>},
    {"VectorTableLookup", "vv", table_lookup<false>},
    {"VectorTableLookup", "?v", table_lookup<false>},
    {"VectorTableLookupExtension", "vvv", table_lookup<true>},
    {"VectorTableLookupExtension", "v?v", table_lookup<true>},
};

}  // namespace

bool expand_lanes(VectorCall& v) { return expand_from(methods, v); }

}  // namespace kiln::importer::neon
