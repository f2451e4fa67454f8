// One walk down the dominator tree that rebuilds each block. An instruction is folded (ir/fold.hpp), simplified with
// the ranges that dominating branches and checks establish (`Facts`) and with known memory contents (`KnownMemory`),
// and then looked up among the dominating instructions (global value numbering).

#include <algorithm>

#include "ir/fold.hpp"
#include "opt/analysis/facts.hpp"
#include "opt/analysis/known_memory.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

/// A copy or zero of at most this many scalars is split into loads and stores, which can then be forwarded.
constexpr size_t most_split_leaves = 2;

uint32_t count_instructions(Context& context) {
    uint32_t count = 0;
    for (BlockId block : context.blocks()) count += context.function.blocks[block].insts.size();
    return count;
}

/// Whether value numbering applies: a dominating instruction with the same operands makes this one redundant.
inline bool is_numberable(const Inst& inst) {
    if (has_any(inst.op, scalar_op)) return true;
    switch (inst.op) {
    case Op::load: return is_invariant(inst.space) && !inst.is_volatile;
    case Op::call_pure: return inst.signature().results.size() == 1;
    case Op::vector:
    case Op::lookup:
    case Op::initialize: return true;
    default: return false;
    }
}

class Simplifier final : Builder {
public:
    Simplifier(Context& context, uint32_t size)
        : Builder(context.function),
          context_(context),
          dominators_(context.dominators()),
          expressions_(scratch_, size),
          facts_(function, scratch_, size / 4),
          memory_(context, scratch_, size / 2),
          blocks_(scratch_.array<BlockState>(function.blocks.size())) {}

    /// Visits the blocks for which `wanted` is true, or all if it is empty. Every predecessor of a wanted block must be
    /// wanted.
    void run(std::span<const bool> wanted) {
        ArenaVector<Scope> scopes;
        scopes.reserve(scratch_, 16);
        ArenaVector<BlockId> left_alone;
        for (BlockId next : dominators_.preorder()) {
            for (; !scopes.empty() && scopes.back().block != dominators_.parent(next); scopes.pop_back()) {
                expressions_.rewind(scopes.back().expressions);
                facts_.rewind(scopes.back().facts);
                memory_.rewind(scopes.back().memory);
            }
            scopes.push_back(scratch_, {next, expressions_.mark(), facts_.mark(), memory_.mark()});
            block = next;
            if (is_dead())
                cut_off();
            else if (wanted.empty() || wanted[block])
                visit_block();
            else
                left_alone.push_back(scratch_, block);
        }
        for (BlockId other : left_alone) {
            for (Value value : function.blocks[other].insts) resolve_operands(function, value);
        }
        for (BlockId header : headers_) record_trends(header);
        if (graph_changed_) context_.graph_changed();
        // A merge that lost an edge may now have a nearer dominator, and so more facts, unless it is dead itself.
        for (BlockId loser : edge_losers_) context_.needs_simplifying |= !blocks_[loser].is_dead;
        for (BlockId merge : unresolved_) {
            for (Value phi : phis_of(function, merge)) resolve_operands(function, phi);
        }
    }

private:
    struct Scope {
        BlockId block;
        uint32_t expressions;
        Facts::Mark facts;
        KnownMemory::Mark memory;
    };

    struct PhiState {
        Value phi;
        Knowledge incoming;                         // over the edges seen so far
        uint8_t trend = never_falls | never_rises;  // over the back edges seen so far
    };

    struct BlockState {
        bool is_visited = false;
        bool is_dead = false;
        bool has_phi_states = false;
        std::span<PhiState> phis;
    };

    bool is_back_edge(BlockId from, BlockId to) const { return dominators_.dominates(to, from); }

    bool is_dead() const {
        BlockId parent = dominators_.parent(block);
        if (parent == no_block) return false;
        const ArenaVector<BlockId>& predecessors = function.blocks[block].predecessors;
        return blocks_[parent].is_dead || std::all_of(predecessors.begin(), predecessors.end(),
                                                      [&](BlockId from) { return is_back_edge(from, block); });
    }

    void cut_off() {
        blocks_[block].is_dead = true;
        ArenaVector<BlockId>& successors = function.blocks[block].successors;
        for (BlockId to : successors) {
            remove_predecessor(function, to, predecessor_index(function, to, block));
            edge_losers_.push_back(scratch_, to);
        }
        successors.clear();
    }

    void visit_block() {
        memory_.enter(block);
        Entry entry = examine_entry();
        if (entry.sole != no_block && entry.sole == dominators_.parent(block)) assume_edge(entry.sole, block);
        std::span<PhiState> phis = phi_states(block);
        for (Value value : take_instructions(function, block, buffer_)) {
            site = function[value].site;
            if (function[value].op == Op::phi) {
                visit_phi(phis.front(), entry);
                phis = phis.subspan(1);
            } else if (has_any(function[value].op, terminator)) {
                visit_terminator(value);
            } else {
                visit(value);
            }
        }
    }

    // Phis.

    struct Entry {
        BlockId sole = no_block;  // the only predecessor besides the back edges
        uint32_t index = 0;       // which predecessor that is
        bool has_back_edge = false;
        bool is_complete = true;  // every other predecessor has been visited
    };

    Entry examine_entry() {
        Entry entry;
        uint32_t count = 0;
        const ArenaVector<BlockId>& predecessors = function.blocks[block].predecessors;
        for (uint32_t i = 0; i < predecessors.size(); ++i) {
            if (is_back_edge(predecessors[i], block)) {
                entry.has_back_edge = true;
                continue;
            }
            entry.is_complete &= blocks_[predecessors[i]].is_visited;
            entry.sole = ++count == 1 ? predecessors[i] : no_block;
            entry.index = i;
        }
        if (entry.has_back_edge || !entry.is_complete) unresolved_.push_back(scratch_, block);
        if (entry.has_back_edge && entry.sole != no_block) headers_.push_back(scratch_, block);
        return entry;
    }

    std::span<PhiState> phi_states(BlockId of) {
        BlockState& state = blocks_[of];
        if (!std::exchange(state.has_phi_states, true)) {
            std::span<Value> phis = phis_of(function, of);
            state.phis = scratch_.array<PhiState>(phis.size());
            for (size_t i = 0; i < phis.size(); ++i) state.phis[i].phi = phis[i];
        }
        return state.phis;
    }

    void visit_phi(const PhiState& state, const Entry& entry) {
        Value phi = state.phi;
        resolve_operands(function, phi);
        std::span<Value> inputs = function.operands(phi);
        if (entry.is_complete && !inputs.empty()) {
            Value first = inputs[entry.index];
            auto is_same = [&](Value input) { return input == first || input == phi; };
            if (std::all_of(inputs.begin(), inputs.end(), is_same)) {
                replace(function, phi, first);
                if (state.incoming.usable) facts_.assume_usable(first);
                return;
            }
        }
        function.blocks[block].insts.push_back(function.arena, phi);
        Type type = function[phi].type;
        if (!is_integer(type) || !entry.is_complete || !state.incoming.is_set()) return;
        if (!entry.has_back_edge) return facts_.define(phi, state.incoming);
        uint8_t trend = entry.sole != no_block ? function[phi].aux : 0;
        Interval start = state.incoming.interval;
        facts_.define(
            phi, {{trend & never_falls ? start.low : min_of(type), trend & never_rises ? start.high : max_of(type)}});
        if (trend & never_rises) facts_.assume(Condition::le, phi, inputs[entry.index]);
        if (trend & never_falls) facts_.assume(Condition::ge, phi, inputs[entry.index]);
    }

    /// Merges what is known of each phi operand on the edge from this block to `to` into the state of its phi.
    void pass_along_edge(BlockId to) {
        std::span<PhiState> phis = phi_states(to);
        if (phis.empty()) return;
        Facts::Mark mark = facts_.mark();
        assume_edge(block, to);
        uint32_t index = predecessor_index(function, to, block);
        for (PhiState& state : phis) {
            if (function[state.phi].op != Op::phi || !is_integer(function[state.phi].type)) continue;
            Value input = resolve(function, function.operands(state.phi)[index]);
            if (is_back_edge(block, to))
                state.trend &= function[state.phi].aux | trend_of(state.phi, input);
            else
                state.incoming.unite(facts_.knowledge(input));
        }
        facts_.rewind(mark);
    }

    /// The monotonicity of a header `phi` whose value on the next iteration is `next`.
    uint8_t trend_of(Value phi, Value next, int depth = 3) const {
        if (next == phi) return never_falls | never_rises;
        const Inst& inst = function[next];
        uint8_t trend = 0;
        if (depth == 0) return 0;
        if (inst.op == Op::phi && inst.operands[1] <= 4) {
            for (BlockId from : function.blocks[inst.block].predecessors) {
                if (is_back_edge(from, inst.block)) return 0;
            }
            trend = never_falls | never_rises;
            for (Value input : function.operands(next)) trend &= trend_of(phi, resolve(function, input), depth - 1);
        } else if (inst.op == Op::add || inst.op == Op::sub) {
            Interval base = facts_.interval(inst.a()), step = facts_.interval(inst.b());
            if (!cannot_overflow(inst, base, step)) return 0;
            if (step.low >= 0)
                trend = inst.op == Op::add ? never_falls : never_rises;
            else if (step.high <= 0)
                trend = inst.op == Op::add ? never_rises : never_falls;
            trend &= trend_of(phi, inst.a(), depth - 1);
        } else if (inst.op == Op::checked_add && inst.aux == 0 && facts_.interval(inst.b()).low >= 0) {
            trend = never_falls & trend_of(phi, inst.a(), depth - 1);
        }
        return trend;
    }

    /// A trend is known only after the whole loop has been visited, so it is saved for the next run of this pass.
    void record_trends(BlockId header) {
        for (const PhiState& state : blocks_[header].phis) {
            Inst& phi = function[state.phi];
            if (phi.op != Op::phi || !is_integer(phi.type) || phi.aux == state.trend) continue;
            phi.aux = state.trend;
            context_.needs_simplifying = true;
        }
    }

    // Branches.

    void assume_edge(BlockId from, BlockId to) {
        const Inst& last = function.terminator(from);
        const ArenaVector<BlockId>& successors = function.blocks[from].successors;
        if (last.op == Op::branch && successors[0] != successors[1]) facts_.assume(last.a(), successors[0] == to);
    }

    void keep_only(uint32_t index) {
        const ArenaVector<BlockId>& successors = function.blocks[block].successors;
        for (uint32_t i = 0; i < successors.size(); ++i) {
            if (i != index) edge_losers_.push_back(scratch_, successors[i]);
        }
        keep_only_successor(function, block, index);
        graph_changed_ = true;
    }

    void visit_terminator(Value value) {
        resolve_operands(function, value);
        const Inst& inst = function[value];
        function.blocks[block].insts.push_back(function.arena, value);
        if (inst.op == Op::branch || inst.op == Op::jump_table) {
            Interval selector = facts_.interval(inst.a());
            bool is_taken =
                inst.op == Op::branch && (selector.low > 0 || selector.high < 0 || facts_.is_non_zero(inst.a()));
            if (is_taken || selector.is_single())
                keep_only(is_taken ? 0 : chosen_successor(function, block, selector.low));
        }
        blocks_[block].is_visited = true;
        for (BlockId to : function.blocks[block].successors) pass_along_edge(to);
    }

    // Other instructions.

    void visit(Value value) {
        Inst inst = function[value];
        bool substitutes = inst.op != Op::result;
        for (Value& operand : function.operands(inst)) {
            if (function[operand].op == Op::nop) operand = resolve(function, operand);
            if (substitutes && facts_.is_fixed(operand)) operand = facts_.constant_for(operand);
        }
        if ((has_any(inst.op, call_op | profiling_op) && inst.op != Op::call_pure) || inst.op == Op::result)
            return keep(value, inst);
        bool non_null = inst.non_null && inst.type == Type::i64;
        Value same = fold(*this, inst);
        if (same == no_value && inst.op != Op::nop) same = reduce(inst);
        if (same != no_value || inst.op == Op::nop) {
            if (non_null && same != no_value) facts_.assume_usable(same);
            return replace(function, value, same);
        }
        keep(value, inst);
    }

    void keep(Value value, const Inst& inst) {
        function[value] = inst;
        function[value].site = site;
        function[value].block = block;
        function.blocks[block].insts.push_back(function.arena, value);
        record(value);
    }

    /// Instructions that the folding rules emit are simplified and numbered too.
    Value append(Inst inst) override {
        Value same = reduce(inst);
        if (same != no_value || inst.op == Op::nop) return same;
        Value value = Builder::append(inst);
        record(value);
        return value;
    }

    /// Like `fold`, but uses the facts, memory contents and expressions that are known at this point.
    Value reduce(Inst& inst) {
        if (has_any(inst.op, scalar_op)) {
            if (Value known = is_integer(inst.type) ? reduce_integer(inst) : no_value) return known;
        } else if (has_any(inst.op, check_op)) {
            if (passes_then_assume(inst)) inst.op = Op::nop;
            return no_value;
        } else if (has_any(inst.op, plain_memory_op)) {
            if (Value known = reduce_memory(inst)) return known;
        } else if (inst.op == Op::lookup) {
            if (Value known = reduce_lookup(inst)) return known;
        }
        if (!is_numberable(inst)) return no_value;
        const Value* earlier =
            expressions_.find(hash_of(inst), [&](Value other) { return are_equal(inst, function[other]); });
        return earlier ? *earlier : no_value;
    }

    void record(Value value) {
        Inst& inst = function[value];
        if (is_numberable(inst)) expressions_.add(hash_of(inst), value);
        memory_.record(value);
        facts_.define(value);
        if (inst.op == Op::allocate_array) facts_.assume_within(inst.b(), {0, INT32_MAX});
    }

    uint64_t hash_of(Inst& inst) const {
        uint64_t hash = static_cast<uint64_t>(inst.op) << 32 | inst.aux;
        for (Value operand : function.operands(inst)) hash += hash_mix(0, operand);
        return hash_mix(hash, inst.op == Op::call_pure ? 0 : static_cast<uint64_t>(inst.imm));
    }

    bool are_equal(Inst& a, Inst& b) const {
        if (a.op != b.op || a.type != b.type || a.aux != b.aux || (a.imm != b.imm && a.op != Op::call_pure))
            return false;
        if (has_any(a.op, commutative) && a.a() == b.b() && a.b() == b.a()) return true;
        std::span<Value> left = function.operands(a), right = function.operands(b);
        return std::equal(left.begin(), left.end(), right.begin(), right.end());
    }

    /// Whether the check cannot fail. Either way, what it checks holds from here on.
    bool passes_then_assume(const Inst& check) {
        bool passes = false;
        if (check.op == Op::check_bounds) {
            facts_.assume_within(check.b(), {0, max_of(type_of(check.b()))});
            passes = facts_.proves(Condition::ult, check.a(), check.b());
            facts_.assume(Condition::ult, check.a(), check.b());
        } else if (check.op == Op::trap_if) {
            passes = facts_.interval(check.a()).is_within(0, 0);
            facts_.assume(check.a(), false);
        } else {
            bool is_usable = facts_.is_usable(check.a());
            passes = is_usable || (check.op == Op::check_null && facts_.is_non_zero(check.a()));
            if (!is_usable) facts_.assume_usable(check.a());
        }
        return passes;
    }

    Value reduce_memory(Inst& inst) {
        if (inst.op == Op::load) {
            Value known = is_invariant(inst.space) ? no_value : memory_.find(inst);
            return known == no_value ? no_value : as_loaded(*this, known, inst.access());
        }
        if (inst.op == Op::store) {
            if (memory_.is_redundant(inst)) inst.op = Op::nop;
            return no_value;
        }
        std::span<const Leaf> leaves = inst.layout().leaves;
        if (leaves.empty() || leaves.size() > most_split_leaves) return no_value;
        for (const Leaf& leaf : leaves) {
            Value value = inst.op == Op::copy ? load(leaf.access, inst.b(), leaf.offset)
                                              : zero_of(function, ir::type_of(leaf.access));
            store(leaf.access, inst.a(), leaf.offset, value, inst.space);
        }
        inst.op = Op::nop;
        return no_value;
    }

    Value reduce_lookup(const Inst& inst) {
        Oracle* oracle = context_.options.oracle;
        const Inst& type = function[inst.a()];
        if (!oracle || type.op != Op::constant || Symbol{type.aux} != Symbol::type) return no_value;
        uintptr_t found = 0;
        auto* key = reinterpret_cast<void*>(function[inst.b()].imm);
        if (!oracle->lookup(reinterpret_cast<void*>(type.imm), key, found)) return no_value;
        return found < null_page_size ? i64(static_cast<int64_t>(found))
                                      : address(reinterpret_cast<void*>(found), Symbol::none);
    }

    Value reduce_integer(Inst& inst) {
        if (inst.op == Op::compare) {
            if (!is_integer(type_of(inst.a()))) return no_value;
            std::optional<bool> outcome = facts_.decide(inst.condition(), inst.a(), inst.b());
            return outcome ? i32(*outcome) : no_value;
        }
        auto a = [&] { return facts_.interval(inst.a()); };
        auto b = [&] { return facts_.interval(inst.b()); };
        auto as = [&](Op op) { return emit(op, inst.type, inst.a(), inst.b()); };
        auto unchanged_within = [&](int64_t least, int64_t most) {
            return a().is_within(least, most) ? inst.a() : no_value;
        };
        switch (inst.op) {
        case Op::sext8: return unchanged_within(INT8_MIN, INT8_MAX);
        case Op::zext8: return unchanged_within(0, UINT8_MAX);
        case Op::sext16: return unchanged_within(INT16_MIN, INT16_MAX);
        case Op::zext16: return unchanged_within(0, UINT16_MAX);
        case Op::sext32: return a().low >= 0 ? as(Op::zext32) : no_value;
        case Op::sar: return a().low >= 0 ? as(Op::shr) : no_value;
        case Op::div: return a().low >= 0 && b().low >= 0 ? as(Op::udiv) : no_value;
        case Op::rem: return a().low >= 0 && b().low >= 0 ? as(Op::urem) : no_value;
        case Op::checked_add: return cannot_overflow(inst, a(), b()) ? as(Op::add) : no_value;
        case Op::checked_sub: return cannot_overflow(inst, a(), b()) ? as(Op::sub) : no_value;
        case Op::checked_mul: return cannot_overflow(inst, a(), b()) ? as(Op::mul) : no_value;
        default: return no_value;
        }
    }

    Context& context_;
    Arena scratch_;
    const Dominators& dominators_;
    ScopedTable<Value> expressions_;
    Facts facts_;
    KnownMemory memory_;
    std::span<BlockState> blocks_;
    ArenaVector<BlockId> headers_;
    ArenaVector<BlockId> unresolved_;  // their phis have operands that are visited later
    ArenaVector<BlockId> edge_losers_;
    ArenaVector<Value> buffer_;
    bool graph_changed_ = false;
};

}  // namespace

void simplify(Context& context) {
    context.needs_simplifying = false;
    Simplifier(context, count_instructions(context)).run({});
}

void simplify_loops(Context& context) {
    context.needs_simplifying = false;
    ArenaVector<BlockId> headers;
    for (const Loop* loop : context.loops().all()) headers.push_back(context.arena, loop->header);
    Simplifier(context, count_instructions(context)).run(blocks_reaching(context.function, headers));
}

void simplify_late(Context& context) { has_divisions(context.function) ? simplify(context) : simplify_loops(context); }

}  // namespace kiln::opt
