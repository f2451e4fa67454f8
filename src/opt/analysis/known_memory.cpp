#include "opt/analysis/known_memory.hpp"

#include "types/object.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t most_writes_searched = 48;
constexpr int64_t whole_object = INT64_MIN;

uint64_t hash_of(Value base, int64_t offset) { return hash_mix(uint64_t{base} << 20, static_cast<uint64_t>(offset)); }

}  // namespace

KnownMemory::KnownMemory(Context& context, Arena& arena, uint32_t expected)
    : function_(context.function), arena_(arena), accesses_(arena, expected) {
    writes_.reserve(arena, 32);
    summarise_paths(context);
}

/// Computes `written_on_the_way_`, in a postorder walk of the dominator tree. Unless the graph is irreducible, every
/// path from a block's immediate dominator to it lies in the subtrees of the block and its earlier siblings, which are
/// done.
void KnownMemory::summarise_paths(Context& context) {
    struct State {
        std::optional<Classes> own;
        BlockId seen_for = no_block;
        bool is_done = false;
    };
    const Dominators& dominators = context.dominators();
    written_on_the_way_ = arena_.array<Classes>(function_.blocks.size());
    std::span<State> states = arena_.array<State>(function_.blocks.size());
    auto finish = [&](BlockId block) {
        states[block].is_done = true;
        Classes classes = 0;
        for (BlockId at : function_.blocks[block].predecessors) {
            for (; at != dominators.parent(block) && states[at].seen_for != block; at = dominators.parent(at)) {
                State& state = states[at];
                state.seen_for = block;
                classes |= state.is_done ? written_on_the_way_[at] : all_memory;
                if (classes == all_memory) break;
                if (!state.own) state.own = classes_written_in(function_, at);
                classes |= *state.own;
            }
        }
        written_on_the_way_[block] = classes;
    };
    BlockId open = no_block;
    for (BlockId block : dominators.preorder()) {
        for (; open != dominators.parent(block); open = dominators.parent(open)) finish(open);
        open = block;
    }
    for (; open != no_block; open = dominators.parent(open)) finish(open);
}

void KnownMemory::rewind(Mark mark) {
    accesses_.rewind(mark.accesses);
    writes_.truncate(mark.writes);
}

void KnownMemory::enter(BlockId block) {
    if (written_on_the_way_[block] != 0) writes_.push_back(arena_, {written_on_the_way_[block]});
    observed_writes_ = writes_.size();
}

void KnownMemory::add(Value base, int64_t offset, Value inst) {
    accesses_.add(hash_of(base, offset), {base, inst, offset, writes_.size()});
}

const KnownMemory::KnownAccess* KnownMemory::latest(Value base, int64_t offset) const {
    return accesses_.find(hash_of(base, offset),
                          [&](const KnownAccess& access) { return access.base == base && access.offset == offset; });
}

bool KnownMemory::is_unchanged(const Location& location, uint32_t since) const {
    if (writes_.size() - since > most_writes_searched) return false;
    for (uint32_t i = writes_.size(); i-- > since;) {
        if (may_overlap(function_, writes_[i], location)) return false;
    }
    return true;
}

const KnownMemory::KnownAccess* KnownMemory::valid_access(const Inst& inst) const {
    auto [base, offset] = address_of(function_, inst.a(), inst.imm);
    const KnownAccess* access = latest(base, offset);
    if (access && size_of(function_[access->inst].access()) != size_of(inst.access())) return nullptr;
    if (!access && function_[base].op == Op::allocate && offset >= types::Object::data_offset) {
        access = latest(base, whole_object);
    }
    return access && is_unchanged(location_read_by(function_, inst), access->writes) ? access : nullptr;
}

Value KnownMemory::find(const Inst& load) {
    const KnownAccess* access = load.is_volatile ? nullptr : valid_access(load);
    if (!access) return no_value;
    const Inst& source = function_[access->inst];
    if (source.op == Op::allocate) return zero_of(function_, load.type);
    return source.op == Op::store ? source.b() : access->inst;
}

bool KnownMemory::is_redundant(const Inst& store) {
    const KnownAccess* access = store.is_volatile ? nullptr : valid_access(store);
    if (!access) return false;
    const Inst& source = function_[access->inst];
    if (source.op == Op::allocate) return function_.is_constant(store.b()) && function_[store.b()].imm == 0;
    return source.op == Op::store && source.b() == store.b();
}

void KnownMemory::record(Value value) {
    const Inst& inst = function_[value];
    if (!has_any(inst.op, reads | writes | throws) || (inst.op == Op::load && is_invariant(inst.space))) return;
    if (inst.op == Op::store && !inst.is_volatile) {
        Location location = location_written_by(function_, inst);
        const KnownAccess* earlier = latest(location.base, location.offset);
        if (earlier && earlier->writes > observed_writes_ && writes_.size() - earlier->writes < most_writes_searched &&
            size_of(function_[earlier->inst].access()) <= location.size) {
            ArenaVector<Value>& insts = function_.blocks[inst.block].insts;
            uint32_t at = insts.size();
            while (insts[--at] != earlier->inst) {
            }
            insts.erase(at);
        }
        writes_.push_back(arena_, location);
        return add(location.base, location.offset, value);
    }
    if (may_write(inst)) writes_.push_back(arena_, location_written_by(function_, inst));
    observed_writes_ = writes_.size();
    if (inst.op == Op::allocate) add(value, whole_object, value);
    if (inst.op == Op::load && !inst.is_volatile) {
        auto [base, offset] = address_of(function_, inst.a(), inst.imm);
        add(base, offset, value);
    }
}

}  // namespace kiln::opt
