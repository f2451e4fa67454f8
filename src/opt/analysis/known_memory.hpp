#pragma once

#include "opt/analysis/alias.hpp"
#include "opt/analysis/scoped_table.hpp"

namespace kiln::opt {

/// What memory is known to hold at the current place of a walk down the dominator tree.
///
/// The writes on the way from the root form a stack, in which a merge is one write of every class that its paths
/// write. An earlier access tells a load its value if no write above it on that stack overlaps.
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

    /// A value with the bytes that the load would read, which may be of another type or not yet narrowed; or none.
    Value find(const Inst& load);
    /// Whether the store writes what this function has already put there.
    bool is_redundant(const Inst& store);
    /// Takes note of an instruction that stays. Removes a store that it overwrites before anything can see that.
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
    std::span<Classes> written_on_the_way_;  // by block: after its dominator and before it
    uint32_t observed_writes_ = 0;           // those above this height have been seen by nothing
};

}  // namespace kiln::opt
