// The X86 intrinsics that move vectors to and from memory. Alignment and temporal hints change no result, and are
// dropped. Masked and gathering accesses go lane by lane, so that they too are ordinary loads and stores.

#include "importer/intrinsics/vector_call.hpp"

namespace kiln::importer {

namespace {

Value load_lane(const VectorBuilder& vectors, Value address) {
    return vectors.build.load(ir::access_of(vectors.lane), address);
}

bool load_widened(VectorCall& v) {
    Lane from = *lane_of(v.parameter(0)->element());
    VectorBuilder narrow = v.with(ir::Type::v128);
    uint32_t bytes = v.count() * ir::size_of(from);
    Value address = v.address(0);
    if (bytes == 16) return v.give(convert_lanes(v, v.e.load(Access::v128, address), from));
    narrow.lane = ir::integer_lane(std::countr_zero(bytes), false);
    return v.give(convert_lanes(v, narrow.from_scalar(load_lane(narrow, address), false), from));
}

bool broadcast_half(VectorCall& v) {
    Value half = v.e.load(Access::v128, v.address(0));
    return v.give(v.join(half, half));
}

template <uint32_t which>
bool load_half(VectorCall& v) {
    VectorBuilder halves = v.with(Lane::f64);
    Value vector = v[0];
    return v.give(halves.insert(vector, which, load_lane(halves, v.address(1))));
}

template <uint32_t which>
bool store_half(VectorCall& v) {
    Value half = v.with(Lane::f64).extract(v[1], which);
    return v.store(v.address(0), half);
}

/// Emulates a masked access: a lane whose mask has its top bit set uses the real address, and any other a dummy slot.
class Masking {
public:
    Masking(VectorCall& v, Value mask) : e_(v.e), bits_(v.sign_bits(mask)), spare_(v.e.temporary_bytes(8)) {
        e_.store(Access::i64, spare_, 0, e_.i64(0));
    }

    Value is_on(uint32_t lane) { return e_.is_non_zero(e_.binary(Op::bit_and, bits_, e_.i32(1 << lane))); }

    Value place(uint32_t lane, Value address) {
        Value chosen = e_.select(is_on(lane), address, spare_);
        e_.check(Op::check_address, chosen);
        return chosen;
    }

private:
    Emitter& e_;
    Value bits_;
    Value spare_;
};

Value pointer(VectorCall& v, size_t index) { return v.e.coerce(v.call.arguments[index], Kind::native); }

bool load_masked(VectorCall& v) {
    Masking masking(v, v[1]);
    std::span<Value> lanes = v.e.arena().array<Value>(v.count());
    for (uint32_t i = 0; i < v.count(); ++i) {
        lanes[i] = load_lane(v, masking.place(i, v.e.offset(pointer(v, 0), int64_t{i} * ir::size_of(v.lane))));
    }
    return v.give(v.from_scalars(lanes));
}

template <size_t address, size_t source>
bool store_masked(VectorCall& v) {
    Masking masking(v, v[1]);
    Value vector = v[source];
    for (uint32_t i = 0; i < v.count(); ++i) {
        Value place = masking.place(i, v.e.offset(pointer(v, address), int64_t{i} * ir::size_of(v.lane)));
        v.e.store(ir::access_of(v.lane), place, 0, v.extract(vector, i));
    }
    return give(v.call);
}

/// (base, indices, scale), or (source, base, indices, mask, scale). The CIL refuses a bad scale, and makes a good one
/// constant.
bool gather(VectorCall& v) {
    Emitter& e = v.e;
    bool is_masked = v.shape().size() == 5;
    int64_t scale = v.constant(v.shape().size() - 1).value_or(0);
    if (scale != 1 && scale != 2 && scale != 4 && scale != 8) return false;
    VectorBuilder result = v.result();
    VectorBuilder indexing = v.builder_for(v.parameter(is_masked + 1));
    Value indices = v[is_masked + 1];
    std::optional<Masking> masking;
    if (is_masked) masking.emplace(v, v[3]);
    std::span<Value> lanes = e.arena().array<Value>(result.count());
    for (uint32_t i = 0; i < result.count(); ++i) {
        lanes[i] = e.function.constant(result.scalar_type(), 0);
        if (i >= indexing.count()) continue;
        Value offset = e.binary(Op::mul, e.widen(indexing.extract(indices, i)), e.i64(scale));
        Value address = e.binary(Op::add, pointer(v, is_masked), offset);
        if (!is_masked) e.check(Op::check_address, address);
        lanes[i] = load_lane(result, is_masked ? masking->place(i, address) : address);
        if (is_masked) lanes[i] = e.select(masking->is_on(i), lanes[i], result.extract(v[0], i));
    }
    return v.give(result.from_scalars(lanes));
}

bool broadcast_lane(VectorCall& v) { return v.give(v.broadcast(load_lane(v, v.address(0)))); }

bool store_lane(VectorCall& v) {
    Value lane = v.extract(v[1], 0);
    return v.store(v.address(0), lane);
}

constexpr VectorMethod methods[] = {
    {"LoadScalarVector128", "p", [](VectorCall& v) { return v.give(v.from_scalar(load_lane(v, v.address(0)))); }},
    {"LoadAndDuplicateToVector128", "p", broadcast_lane},
    {"BroadcastScalarToVector128", "p", broadcast_lane},
    {"BroadcastScalarToVector256", "p", broadcast_lane},
    {"BroadcastVector128ToVector256", "p", broadcast_half},
    {"LoadLow", "vp", load_half<0>},
    {"LoadHigh", "vp", load_half<1>},
    {"StoreLow", "pv", store_half<0>},
    {"StoreHigh", "pv", store_half<1>},
    {"StoreScalar", "pv", store_lane},
    {"MaskLoad", "pv", load_masked},
    {"MaskStore", "pvv", store_masked<0, 2>},
    {"MaskMove", "vvp", store_masked<2, 0>},
};

}  // namespace

bool expand_x86_memory(VectorCall& v) {
    std::string_view name = v.call.method->name();
    if (expand_from(methods, v)) return true;
    if (name.starts_with("Gather")) return gather(v);
    if (name.starts_with("ConvertToVector")) return load_widened(v);
    if (name.starts_with("Load")) return v.give(v.load(v.address(0)));
    if (!name.starts_with("Store")) return false;
    Value vector = v[1];
    return v.store(v.address(0), vector);
}

std::span<const VectorMethod> x86_memory_methods() { return methods; }

}  // namespace kiln::importer
