#pragma once

#include "opt/context.hpp"

namespace kiln::opt {

bool has_poll(const Function& function, BlockId block);

/// Whether the loop contains a call, an allocation or another operation that may enter the runtime, apart from polls.
bool has_calls(const Function& function, const Loop& loop);

/// Removes the loop's polls. One moves to the preheader if an enclosing loop would otherwise have none on its way in.
/// Returns the site of one of them, if there were any.
std::optional<SiteId> remove_polls(Context& context, const Loop& loop);

}  // namespace kiln::opt
