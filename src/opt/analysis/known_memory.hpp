#pragma once

#include "opt/analysis/alias.hpp"
#include "opt/analysis/scoped_table.hpp"

namespace kiln::opt {

/// Load elimination, store-to-load forwarding and dead store elimination, during a walk down the dominator tree.
///
/// The writes between the root and the current point form a stack. A merge pushes one entry for all the alias classes
/// that are written on the paths to it. An earlier access supplies a load's value if no later write on the stack may
/// overlap it.
class KnownMemory {
public:
    struct Mark {
        uint32_t accesses;
        uint32_t writes;
    };

    KnownMemory(Context& context, Arena& arena, uint32_t expected);

    Mark mark() const { return {accesses_.mark(), writes_.size()}; }
    void rewind(Mark mark);
    void enter(BlockId block);

    /// A value that holds the bytes that the load would read, or none. `as_loaded` converts it to the load's type.
    Value find(const Inst& load);
    /// Whether the store writes what this function has already put there.
    bool is_redundant(const Inst& store);
    /// Records an instruction that is kept. A store removes an earlier one that it overwrites before anything could
    /// read it.
    void record(Value value);

private:
    struct KnownAccess {
        Value base;
        Value inst;  // a load, a store or an allocation
        int64_t offset;
        uint32_t writes;  // the height of the stack after it
    };

    void summarise_paths(Context& context);
    const KnownAccess* latest(Value base, int64_t offset) const;
    const KnownAccess* valid_access(const Inst& inst) const;
    bool is_unchanged(const Location& location, uint32_t since) const;
    void add(Value base, int64_t offset, Value inst);

    Function& function_;
    Arena& arena_;
    ScopedTable<KnownAccess> accesses_;
    ArenaVector<Location> writes_;
    std::span<Classes> written_on_the_way_;  // by block: on the paths from its immediate dominator to it
    uint32_t observed_writes_ = 0;           // nothing can have read the writes above this height of the stack
};

}  // namespace kiln::opt
