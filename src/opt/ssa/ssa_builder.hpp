#pragma once

#include "opt/context.hpp"

namespace kiln::opt {

/// Builds pruned SSA form: turns reads and writes of variables into values, with phis at the iterated dominance
/// frontier wherever the variable is live. Report each block's accesses in order, one block after another; then call
/// `finish`.
class SsaBuilder {
public:
    using Variable = uint32_t;

    explicit SsaBuilder(Context& context);

    /// Variables are numbered from zero. `home` is the memory from which a landing pad reloads this one.
    Variable add_variable(Access access, Offset home = {});

    /// May return a placeholder, which `finish` replaces.
    Value read(Variable variable, BlockId block);
    void write(Variable variable, BlockId block, Value value);

    static bool is_placeholder(const Inst& inst) { return inst.op == Op::load && inst.block == no_block; }

    /// The caller must then resolve the uses of the placeholders.
    void finish();

    /// After `finish`: whether the variable's home must be up to date whenever an exception is thrown.
    bool is_read_by_pad(Variable variable) const { return variables_[variable].is_read_by_pad; }

private:
    static constexpr uint32_t none = UINT32_MAX;

    struct VariableState {
        Offset home;
        Access access;
        bool is_read_by_pad = false;
        Value current = no_value;
        uint32_t last_event = none;
    };

    /// A variable's value on entering a block, or on leaving it.
    struct Event {
        Variable variable;
        BlockId block;
        Value value;
        bool is_write;
        uint32_t previous_of_variable;
    };

    /// A definition at the start of a block: a phi, or a landing pad's reload.
    struct Opening {
        Variable variable;
        Value value;
    };

    struct EdgeToPhis {
        BlockId to;
        uint32_t index;  // among its predecessors
        const EdgeToPhis* next;
    };

    struct BlockState {
        uint32_t first_event = 0;
        uint32_t event_count = 0;
        Variable live_in = none;  // each of these three is the last variable for which it was true
        Variable written = none;
        Variable merged = none;
        ArenaVector<BlockId> frontier;
        ArenaVector<Opening> openings;
        const EdgeToPhis* edge_to_phis = nullptr;
    };

    void add_event(Variable variable, BlockId block, Value value, bool is_write);
    Inst load_of(Variable variable) const;
    bool needs_no_phi(Variable variable);
    void find_live_blocks(Variable variable);
    void find_frontiers();
    void place_phis(Variable variable);
    void add_opening(BlockId block, Variable variable, Value value);
    void list_edges_to_phis();
    void rename();
    void fill_phis(BlockId from);
    Value current(Variable variable);

    Context& context_;
    Function& function_;
    Arena scratch_;
    ArenaVector<VariableState> variables_;
    ArenaVector<Event> events_;
    std::span<BlockState> blocks_;
    ArenaVector<BlockId> opened_;  // those with openings
    ArenaVector<BlockId> pending_;
    ArenaVector<BlockId> definitions_;
    bool has_frontiers_ = false;
};

}  // namespace kiln::opt
