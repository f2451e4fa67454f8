// The Arm intrinsics that load and store. They are plain loads and stores, with the lanes rearranged in registers.

#include <array>

#include "importer/intrinsics/arm/instruction_table.hpp"

namespace kiln::importer::neon {

namespace {

using Vectors = std::span<Value>;

/// Converts between vectors, and the memory that holds their lanes in turn.
class Interleaver {
public:
    Interleaver(Emitter& e, Type* type)
        : e_(e), lane_(lane_in(type)), lanes_(lane_count(type)), q_(width_in(type) == 16 ? q_bit : 0) {}

    void unzip(Vectors all) const {
        const auto count = static_cast<uint32_t>(all.size());
        if (count == 3) return gather(all, [&](uint32_t place) { return place % lanes_ * count + place / lanes_; });
        for (uint32_t step = 1; step < count; step *= 2) combine(all, step, table::uzp1, table::uzp2);
    }

    void zip(Vectors all) const {
        const auto count = static_cast<uint32_t>(all.size());
        if (count == 3) return gather(all, [&](uint32_t place) { return place % count * lanes_ + place / count; });
        for (uint32_t step = count / 2; step != 0; step /= 2) combine(all, step, table::zip1, table::zip2);
    }

private:
    /// Replaces each two vectors that are `step` apart by the results of two instructions on them.
    void combine(Vectors all, uint32_t step, const Encodings& first, const Encodings& second) const {
        for (uint32_t i = 0; i < all.size(); ++i) {
            if ((i & step) != 0) continue;
            const Value pair[] = {all[i], all[i + step]};
            all[i] = ir::arm::emit(e_, {first.if_signed.word | size_field(lane_) | q_}, pair);
            all[i + step] = ir::arm::emit(e_, {second.if_signed.word | size_field(lane_) | q_}, pair);
        }
    }

    /// `source_of` gives the place that each lane comes from, counting through all three vectors.
    template <class SourceOf>
    void gather(Vectors all, SourceOf source_of) const {
        const uint32_t size = ir::size_of(lane_);
        const Value sources[] = {all[0], all[1], all[2]};
        for (uint32_t to = 0; to < all.size(); ++to) {
            all[to] = ir::no_value;
            for (uint32_t from = 0; from < all.size(); ++from) {
                std::array<uint8_t, 32> indices{};
                indices.fill(UINT8_MAX);
                for (uint32_t byte = 0; byte < lanes_ * size; ++byte) {
                    const uint32_t place = source_of(to * lanes_ + byte / size);
                    if (place / lanes_ == from)
                        indices[byte] = static_cast<uint8_t>(place % lanes_ * size + byte % size);
                }
                const Value constant = e_.function.vector_constant(ir::Type::v128, indices.data());
                all[to] = look_up(e_, q_, sources[from], constant, all[to]);
            }
        }
    }

    Emitter& e_;
    const Lane lane_;
    const uint32_t lanes_;
    const uint32_t q_;
};

Access whole(Type* vectors) { return width_in(vectors) == 16 ? Access::v128 : Access::f64; }

/// Loads one value of `access` for each vector of the result, and gives what `make` makes of them.
template <class Make>
Vectors load_each(VectorCall& v, Value address, Access access, Make make) {
    const Vectors all = v.e.arena().array<Value>(layout_of(v.call.result_type())->leaves.size());
    for (uint32_t i = 0; i < all.size(); ++i)
        all[i] = make(v.e.load(access, address, int64_t{i} * ir::size_of(access)), i);
    return all;
}

bool load(VectorCall& v, std::string_view name) {
    Type* result = v.call.result_type();
    const VectorBuilder lanes = builder(v, lane_in(result));
    const Access element = ir::access_of(lanes.lane);
    if (name == "LoadAndInsertScalar") {
        return with_immediate(v, lane_index(1, result), [&](uint32_t index) {
            const Vectors old = vectors_of(v, 0, 1);
            give_vectors(v, load_each(v, v.address(2), element,
                                      [&](Value scalar, uint32_t i) { return lanes.insert(old[i], index, scalar); }));
        });
    }
    const Value address = v.address(0);
    if (name.starts_with("LoadAndReplicate"))
        return give_vectors(
            v, load_each(v, address, element, [&](Value each, uint32_t) { return lanes.broadcast(each); }));
    if (name.starts_with("LoadPairScalar"))
        return give_vectors(
            v, load_each(v, address, element, [&](Value each, uint32_t) { return lanes.from_scalar(each); }));
    const Vectors all = load_each(v, address, whole(result), [&](Value each, uint32_t) { return v.padded(each); });
    if (name.ends_with("AndUnzip")) Interleaver(v.e, result).unzip(all);
    return give_vectors(v, all);
}

template <class Make>
bool store_each(VectorCall& v, Vectors all, Access access, Make make) {
    const Value address = v.address(0);
    for (uint32_t i = 0; i < all.size(); ++i)
        v.e.store(access, address, int64_t{i} * ir::size_of(access), make(all[i]));
    return give(v.call);
}

bool store(VectorCall& v, std::string_view name) {
    Type* source = v.parameter(1);
    const VectorBuilder lanes = builder(v, lane_in(source));
    const auto store_lane = [&](Vectors all, uint32_t index) {
        return store_each(v, all, ir::access_of(lanes.lane), [&](Value each) { return lanes.extract(each, index); });
    };
    if (name == "StoreSelectedScalar")
        return with_immediate(v, lane_index(2, source),
                              [&](uint32_t index) { store_lane(vectors_of(v, 1, 2), index); });
    const Vectors all = vectors_of(v, 1, v.shape().size());
    if (name.starts_with("StorePairScalar")) return store_lane(all, 0);
    if (name == "StoreVectorAndZip") Interleaver(v.e, source).zip(all);
    return store_each(v, all, whole(source), [&](Value each) { return v.cut_to(ir::type_of(whole(source)), each); });
}

}  // namespace

bool expand_memory(VectorCall& v) {
    const std::string_view name = v.call.method->name();
    return name.starts_with("Load") ? load(v, name) : name.starts_with("Store") && store(v, name);
}

}  // namespace kiln::importer::neon
