#pragma once

#include "importer/tail_call_site.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

/// A tail call that cannot be a jump, because the callee needs more stack for its arguments or is in the other tier.
/// The innermost frame must return `results` straight afterwards. However long a chain of these grows, it takes the
/// stack of two frames: the first makes all the calls, and the others leave theirs to it and return without results.
void tail_call(Thread& thread, types::Callable* callee, const ir::Signature* signature, const uint64_t* arguments,
               uint64_t* results);
/// The same, where the arguments may include structs that would not outlive the frame.
void tail_call_from(Thread& thread, types::Callable* callee, const importer::TailCallSite* site,
                    const uint64_t* arguments, uint64_t* results);

}  // namespace kiln::vm
