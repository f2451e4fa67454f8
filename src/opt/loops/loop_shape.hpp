#pragma once

#include "opt/context.hpp"

namespace kiln::opt {

/// Gives each natural loop a preheader: a block that only jumps to the header, and is its only way in.
void add_preheaders(Context& context);

/// Valid after `add_preheaders`; `no_block` if the loop is not natural.
BlockId preheader_of(Context& context, const Loop& loop);

/// The only block with an edge back to the header, or `no_block`.
BlockId latch_of(Context& context, const Loop& loop);

uint32_t size_of(const Function& function, const Loop& loop);

/// Appends to a preheader, which may grow into a chain of blocks.
class PreheaderBuilder : public Builder {
public:
    PreheaderBuilder(Function& target, BlockId preheader);

    /// Emits a guard, which branches to `failure` unless `condition` holds.
    void require(Value condition, BlockId failure);
    /// Enters the loop from the current block.
    void finish();

private:
    BlockId preheader_;
    BlockId header_;
};

}  // namespace kiln::opt
