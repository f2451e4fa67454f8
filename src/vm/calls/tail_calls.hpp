#pragma once

#include "importer/tail_call_site.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

/// Makes a tail call that cannot be a jump, because the callee needs more stack for its arguments or is in the other
/// tier. The innermost frame must return `results` straight afterwards.
///
/// This is a trampoline, so a chain of any length takes the stack of two frames. The first frame makes all the calls;
/// each later one passes its call back to the first, and returns without results.
void tail_call(Thread& thread, types::Callable* callee, const ir::Signature* signature, const uint64_t* arguments,
               uint64_t* results);
/// Like `tail_call`, for arguments that may include structs stored in the frame that is being discarded.
void tail_call_from(Thread& thread, types::Callable* callee, const importer::TailCallSite* site,
                    const uint64_t* arguments, uint64_t* results);

}  // namespace kiln::vm
