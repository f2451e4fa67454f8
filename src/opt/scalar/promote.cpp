// Scalar replacement of aggregates (SROA). Each leaf of a promoted slot becomes an SSA variable. An access that does
// not match one leaf is assembled from several with shifts or by lanes where possible. Otherwise it goes through the
// slot's memory, with the leaves written back before it and reloaded after it.

#include <algorithm>

#include "ir/vector_builder.hpp"
#include "opt/passes.hpp"
#include "opt/ssa/ssa_builder.hpp"

namespace kiln::opt {

namespace {

/// A struct with more leaves is split only if something uses one of them; copying it whole is cheaper otherwise.
constexpr size_t few_leaves = 4;
constexpr int most_promotions = 8;

struct SlotState {
    bool is_used = false;
    bool escapes = false;
    bool has_scalar_access = false;
    bool is_promoted = false;  // in this round
    bool is_done = false;      // in an earlier one
    SsaBuilder::Variable first_variable = 0;
};

/// Finds the slots to promote.
class Survey {
public:
    Survey(Context& context, std::span<SlotState> slots)
        : context_(context), function_(context.function), slots_(slots) {}

    bool run() {
        for (SlotState& slot : slots_) slot = {.is_done = slot.is_done || slot.is_promoted};
        for (BlockId block : context_.blocks()) {
            for (Value value : function_.blocks[block].insts) visit(value);
        }
        for (const auto& [to, from] : copies_) share_scalar_access(*to, *from);
        for (size_t i = copies_.size(); i-- != 0;) share_scalar_access(*copies_[i].to, *copies_[i].from);
        bool any = false;
        for (uint32_t i = 0; i < slots_.size(); ++i) {
            SlotState& slot = slots_[i];
            size_t leaves = function_.slots[i].layout->leaves.size();
            if (!slot.is_used || slot.is_done || function_.slots[i].exposed || leaves == 0) continue;
            slot.is_promoted = !slot.escapes && (leaves <= few_leaves || slot.has_scalar_access);
            any |= slot.is_promoted;
            some_escape |= slot.escapes;
        }
        return any;
    }

    bool some_escape = false;
    /// Whether the address of a slot is stored in another, so that promoting the second may stop the first from
    /// escaping.
    bool has_indirection = false;

private:
    struct Copy {
        SlotState* to;
        SlotState* from;
    };

    static void share_scalar_access(SlotState& a, SlotState& b) {
        if (!a.escapes && !b.escapes)
            a.has_scalar_access = b.has_scalar_access = a.has_scalar_access || b.has_scalar_access;
    }

    SlotState* touch(Value address, int64_t offset, uint32_t size) {
        auto [base, bytes] = split_offset(function_, address, offset);
        if (function_[base].op != Op::slot) return nullptr;
        SlotState& slot = slots_[function_[base].imm];
        slot.is_used = true;
        slot.escapes |= bytes < 0 || bytes > int64_t{function_.slots[function_[base].imm].layout->size} - size;
        return &slot;
    }

    bool escape(Value address) {
        SlotState* slot = touch(address, 0, 0);
        if (slot) slot->escapes = true;
        return slot != nullptr;
    }

    void visit(Value value) {
        const Inst& inst = function_[value];
        switch (inst.op) {
        case Op::load:
        case Op::store: {
            SlotState* slot = touch(inst.a(), inst.imm, size_of(inst.access()));
            if (slot) slot->has_scalar_access = true;
            if (inst.op == Op::store && escape(inst.b()) && slot) has_indirection = true;
            return;
        }
        case Op::zero: touch(inst.a(), 0, inst.layout().size); return;
        case Op::copy: {
            Copy copy{touch(inst.a(), 0, inst.layout().size), touch(inst.b(), 0, inst.layout().size)};
            if (copy.to && copy.from) copies_.push_back(context_.arena, copy);
            return;
        }
        case Op::check_null:
        case Op::check_address: return;
        case Op::add:
            if (function_.is_constant(inst.b())) return;
            [[fallthrough]];
        default:
            for (Value operand : function_.operands(value)) escape(operand);
        }
    }

    Context& context_;
    Function& function_;
    std::span<SlotState> slots_;
    ArenaVector<Copy> copies_;
};

std::optional<Lane> lane_for(Access access) {
    switch (access) {
    case Access::i32: return Lane::i32;
    case Access::i64: return Lane::i64;
    case Access::f32: return Lane::f32;
    case Access::f64: return Lane::f64;
    default: return std::nullopt;
    }
}

/// Rewrites the accesses of the promoted slots.
class Splitter final : Builder {
public:
    Splitter(Context& context, std::span<SlotState> slots)
        : Builder(context.function), context_(context), slots_(slots), ssa_(context) {}

    void run() {
        for (uint32_t i = 0; i < slots_.size(); ++i) {
            if (!slots_[i].is_promoted) continue;
            const Slot& slot = function.slots[i];
            for (const Leaf& leaf : slot.layout->leaves) {
                SsaBuilder::Variable variable = ssa_.add_variable(leaf.access, {slot.address, leaf.offset});
                if (&leaf == slot.layout->leaves.data()) slots_[i].first_variable = variable;
            }
        }
        find_blocks_before_pads();
        ArenaVector<Value> buffer;
        for (BlockId next : context_.blocks()) {
            block = next;
            for (Value value : take_instructions(function, block, buffer)) {
                resolve_operands(function, value);
                if (rewrite(value)) continue;
                function.blocks[block].insts.push_back(function.arena, value);
                note_operands(value);
            }
        }
        ssa_.finish();
        for (Value value : unresolved_) resolve_operands(function, value);
        for (auto [variable, store] : stores_for_pads_) {
            if (!ssa_.is_read_by_pad(variable)) function[store] = {};
        }
        if (!stores_for_pads_.empty()) resolve_all(context_);
    }

private:
    struct StoreForPad {
        SsaBuilder::Variable variable;
        Value store;
    };

    /// The leaves of a promoted slot that a range of bytes touches.
    struct Pieces {
        std::span<const Leaf> leaves;
        SsaBuilder::Variable first_variable = 0;
        Value slot = no_value;

        SsaBuilder::Variable variable(const Leaf& leaf) const {
            return first_variable + static_cast<uint32_t>(&leaf - leaves.data());
        }
    };

    Value append(Inst inst) override {
        Value value = Builder::append(inst);
        note_operands(value);
        return value;
    }

    void note_operands(Value value) {
        bool may_change = function[value].op == Op::phi;
        for (Value operand : function.operands(value)) may_change |= SsaBuilder::is_placeholder(function[operand]);
        if (may_change) unresolved_.push_back(function.arena, value);
    }

    /// Marks the blocks from which an exception can reach a pad.
    void find_blocks_before_pads() {
        if (function.regions.empty()) return;
        auto throws_to_pad = [&](Value value) {
            return has_any(function[value].op, throws) && function.sites[function[value].site].region != no_region;
        };
        ArenaVector<BlockId> throwing;
        for (BlockId candidate : context_.blocks()) {
            const ArenaVector<Value>& insts = function.blocks[candidate].insts;
            if (std::any_of(insts.begin(), insts.end(), throws_to_pad)) throwing.push_back(function.arena, candidate);
        }
        before_pad_ = blocks_reaching(function, throwing);
    }

    bool is_promoted(Offset at) const {
        return function[at.base].op == Op::slot && slots_[function[at.base].imm].is_promoted;
    }

    Pieces pieces(Offset at, uint32_t size) const {
        if (!is_promoted(at)) return {};
        int64_t index = function[at.base].imm;
        std::span<const Leaf> leaves = function.slots[index].layout->leaves;
        uint32_t first = 0;
        while (first < leaves.size() && leaves[first].offset + size_of(leaves[first].access) <= at.bytes) ++first;
        uint32_t end = first;
        while (end < leaves.size() && leaves[end].offset < at.bytes + size) ++end;
        return {leaves.subspan(first, end - first), slots_[index].first_variable + first, at.base};
    }

    bool rewrite(Value value) {
        const Inst& old = function[value];
        bool is_scalar = old.op == Op::load || old.op == Op::store;
        bool is_check = old.op == Op::check_null || old.op == Op::check_address;
        if (!is_scalar && !is_check && old.op != Op::copy && old.op != Op::zero) return false;
        Offset at = split_offset(function, old.a(), is_scalar ? old.imm : 0);
        Offset from = old.op == Op::copy ? split_offset(function, old.b()) : Offset{};
        if (!is_promoted(at) && !is_promoted(from)) return false;
        const Inst inst = old;
        site = inst.site;
        Value result = no_value;
        if (inst.op == Op::load)
            result = read(at, inst.access());
        else if (inst.op == Op::store)
            write(at, inst.access(), inst.b());
        else if (inst.op == Op::zero)
            split_zero(inst, at);
        else if (inst.op == Op::copy)
            split_copy(inst, at, from);
        replace(function, value, result);
        return true;
    }

    void split_copy(const Inst& inst, Offset to, Offset from) {
        const Layout& layout = inst.layout();
        if (layout.leaves.empty()) {
            Pieces written = pieces(to, layout.size);
            write_back(pieces(from, layout.size));
            write_back(written);
            append(inst);
            return reload(written);
        }
        for (const Leaf& leaf : layout.leaves) {
            Offset source{from.base, from.bytes + leaf.offset}, target{to.base, to.bytes + leaf.offset};
            Value value = is_promoted(from) ? read(source, leaf.access) : load(leaf.access, inst.b(), leaf.offset);
            if (is_promoted(to))
                write(target, leaf.access, value);
            else
                store(leaf.access, inst.a(), leaf.offset, value, inst.space);
        }
    }

    void split_zero(const Inst& inst, Offset at) {
        if (inst.layout().leaves.empty()) {
            Pieces written = pieces(at, inst.layout().size);
            write_back(written);
            append(inst);
            return reload(written);
        }
        for (const Leaf& leaf : inst.layout().leaves) {
            write({at.base, at.bytes + leaf.offset}, leaf.access, zero_of(function, ir::type_of(leaf.access)));
        }
    }

    static bool is_exact(const Pieces& found, Offset at, Access access) {
        return found.leaves.size() == 1 && found.leaves[0].offset == at.bytes &&
               size_of(found.leaves[0].access) == size_of(access);
    }

    /// Whether scalar leaves hold every byte of a scalar access.
    static bool is_covered(const Pieces& found, Offset at, Access access) {
        int64_t reached = at.bytes;
        for (const Leaf& leaf : found.leaves) {
            if (leaf.offset > reached || size_of(leaf.access) > 8) return false;
            reached = leaf.offset + size_of(leaf.access);
        }
        return size_of(access) <= 8 && reached >= at.bytes + size_of(access);
    }

    // A vector that is loaded from several stores must wait for them, so those accesses are made by lanes.

    /// For a v128 access whose lanes are the leaves.
    std::optional<VectorBuilder> lanes_of_access(const Pieces& found, Offset at, Access access) {
        if (access != Access::v128 || found.leaves.empty()) return std::nullopt;
        const Access each = found.leaves[0].access;
        const std::optional<Lane> lane = lane_for(each);
        int64_t reached = at.bytes;
        for (const Leaf& leaf : found.leaves) {
            if (leaf.access != each || leaf.offset != reached) return std::nullopt;
            reached += size_of(each);
        }
        if (!lane || reached != at.bytes + size_of(access)) return std::nullopt;
        return VectorBuilder(*this, Type::v128, *lane);
    }

    /// For an access of one lane of a v128 leaf.
    std::optional<VectorBuilder> lanes_of_leaf(const Pieces& found, Offset at, Access access) {
        const std::optional<Lane> lane = lane_for(access);
        if (!lane || found.leaves.size() != 1 || found.leaves[0].access != Access::v128) return std::nullopt;
        const int64_t distance = at.bytes - found.leaves[0].offset;
        if (distance < 0 || distance % size_of(access) != 0) return std::nullopt;
        return VectorBuilder(*this, Type::v128, *lane);
    }

    static uint32_t lane_index(const Pieces& found, Offset at, Access access) {
        return static_cast<uint32_t>(at.bytes - found.leaves[0].offset) / size_of(access);
    }

    Value read(Offset at, Access access) {
        Pieces found = pieces(at, size_of(access));
        if (is_exact(found, at, access)) {
            Value value = ssa_.read(found.first_variable, block);
            return access == found.leaves[0].access ? value : as_loaded(*this, value, access);
        }
        if (const std::optional<VectorBuilder> lanes = lanes_of_access(found, at, access)) {
            Value scalars[4];
            for (uint32_t i = 0; i < lanes->count(); ++i) scalars[i] = ssa_.read(found.first_variable + i, block);
            return lanes->from_scalars({scalars, lanes->count()});
        }
        if (const std::optional<VectorBuilder> lanes = lanes_of_leaf(found, at, access))
            return lanes->extract(ssa_.read(found.first_variable, block), lane_index(found, at, access));
        if (!is_covered(found, at, access)) {
            write_back(found);
            return load(access, at.base, at.bytes);
        }
        Value bits = i64(0);
        for (const Leaf& leaf : found.leaves) {
            Value part = to_bits(ssa_.read(found.variable(leaf), block), leaf.access);
            bits = binary(Op::bit_or, bits, shift(part, leaf.offset - at.bytes));
        }
        return from_bits(bits, access);
    }

    void write(Offset at, Access access, Value value) {
        Pieces found = pieces(at, size_of(access));
        if (is_exact(found, at, access))
            return define(found, found.leaves[0], as_loaded(*this, value, found.leaves[0].access));
        if (const std::optional<VectorBuilder> lanes = lanes_of_leaf(found, at, access)) {
            const Value old = ssa_.read(found.first_variable, block);
            return define(found, found.leaves[0], lanes->insert(old, lane_index(found, at, access), value));
        }
        if (!is_covered(found, at, access)) {
            write_back(found);
            store(access, at.base, at.bytes, value);
            return reload(found);
        }
        Value bits = to_bits(value, access);
        for (const Leaf& leaf : found.leaves) {
            Value part = shift(bits, at.bytes - leaf.offset);
            if (leaf.offset < at.bytes || leaf.offset + size_of(leaf.access) > at.bytes + size_of(access)) {
                Value kept = unary(Op::bit_not, shift(mask(access), at.bytes - leaf.offset));
                Value old = to_bits(ssa_.read(found.variable(leaf), block), leaf.access);
                part = binary(Op::bit_or, binary(Op::bit_and, old, kept), part);
            }
            define(found, leaf, from_bits(part, leaf.access));
        }
    }

    void define(const Pieces& found, const Leaf& leaf, Value value) {
        ssa_.write(found.variable(leaf), block, value);
        if (before_pad_.empty() || !before_pad_[block]) return;
        Value store = append({.op = Op::store,
                              .aux = static_cast<uint8_t>(leaf.access),
                              .operands = {found.slot, value},
                              .imm = leaf.offset});
        stores_for_pads_.push_back(function.arena, {found.variable(leaf), store});
    }

    void write_back(const Pieces& found) {
        for (const Leaf& leaf : found.leaves) {
            store(leaf.access, found.slot, leaf.offset, ssa_.read(found.variable(leaf), block));
        }
    }

    void reload(const Pieces& found) {
        for (const Leaf& leaf : found.leaves) {
            ssa_.write(found.variable(leaf), block, load(leaf.access, found.slot, leaf.offset));
        }
    }

    Value mask(Access access) { return i64(static_cast<int64_t>(UINT64_MAX >> (64 - 8 * size_of(access)))); }

    /// Toward higher addresses, if `bytes` is positive.
    Value shift(Value bits, int64_t bytes) {
        return binary(bytes < 0 ? Op::shr : Op::shl, bits, i32(static_cast<int32_t>(8 * (bytes < 0 ? -bytes : bytes))));
    }

    /// The bytes that a store of `value` writes, as an i64.
    Value to_bits(Value value, Access access) {
        if (size_of(access) == 8) return as_loaded(*this, value, Access::i64);
        return binary(Op::bit_and, emit(Op::zext32, Type::i64, as_loaded(*this, value, Access::i32)), mask(access));
    }

    Value from_bits(Value bits, Access access) {
        return as_loaded(*this, size_of(access) == 8 ? bits : emit(Op::truncate, Type::i32, bits), access);
    }

    Context& context_;
    std::span<SlotState> slots_;
    SsaBuilder ssa_;
    std::span<bool> before_pad_;
    ArenaVector<StoreForPad> stores_for_pads_;
    ArenaVector<Value> unresolved_;  // their operands may yet be replaced
};

}  // namespace

void promote_slots(Context& context) {
    std::span<SlotState> slots = context.arena.array<SlotState>(context.function.slots.size());
    context.needs_promoting = false;
    for (int round = 0; round < most_promotions && !slots.empty(); ++round) {
        Survey survey(context, slots);
        bool found = survey.run();
        context.needs_promoting = survey.some_escape;
        if (!found) return;
        Splitter(context, slots).run();
        context.needs_simplifying = true;
        if (!survey.has_indirection) return;
    }
}

}  // namespace kiln::opt
