#include "vm/calls/tail_calls.hpp"

#include <algorithm>
#include <utility>

#include "vm/exceptions/stack_walk.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::vm {

/// The trampoline's state. It is on the stack of the frame that makes the calls, so the collector sees the arguments.
struct TailCallChain {
    const ir::Link* link;  ///< of that frame
    /// Two argument buffers, since a call with no structs of its own may pass on those of an earlier call.
    uint64_t* without_structs;
    uint64_t* with_structs;
    size_t capacity;  ///< of each, in bytes

    types::Callable* next = nullptr;
    ir::Signature signature;
    const uint64_t* arguments = nullptr;
};

namespace {

/// Whether the innermost frame would return straight to the one that makes the chain's calls.
bool returns_to(Thread& thread, const TailCallChain& chain) {
    StackWalker walker(thread);
    walker.next();
    while (walker.next() && walker.kind() == StackWalker::Kind::compiled_entry) {
    }
    return &walker.link() == chain.link;
}

void leave_to(TailCallChain& chain, types::Callable* callee, const importer::TailCallSite& site,
              const uint64_t* arguments) {
    uint64_t* buffer = site.structs.empty() ? chain.without_structs : chain.with_structs;
    std::copy_n(arguments, site.size / 8, buffer);
    uint64_t distance = reinterpret_cast<uint64_t>(buffer) - reinterpret_cast<uint64_t>(arguments);
    for (uint32_t word : site.structs) buffer[word] += distance;
    chain.next = callee;
    chain.signature = site.signature;
    chain.arguments = buffer;
}

}  // namespace

void tail_call(Thread& thread, types::Callable* callee, const ir::Signature* signature, const uint64_t* arguments,
               uint64_t* results) {
    const importer::TailCallSite site{*signature, static_cast<uint32_t>(8 * signature->parameters.size())};
    tail_call_from(thread, callee, &site, arguments, results);
}

void tail_call_from(Thread& thread, types::Callable* callee, const importer::TailCallSite* site,
                    const uint64_t* arguments, uint64_t* results) {
    TailCallChain* outer = thread.tail_calls;
    if (outer != nullptr && site->size <= outer->capacity && returns_to(thread, *outer)) {
        return leave_to(*outer, callee, *site, arguments);
    }
    // A call too large for the current chain's buffers starts a chain with larger ones. That can happen only a few
    // times.
    constexpr size_t usual_capacity = 512;
    size_t capacity = std::max<size_t>(site->size, usual_capacity);
    if (capacity > usual_capacity) {
        poll(thread, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - 2 * capacity);
        if (thread.pending != nullptr) return;
    }
    auto* buffers = static_cast<uint64_t*>(__builtin_alloca(2 * capacity));
    TailCallChain chain{thread.top, buffers, buffers + capacity / 8, capacity, callee, site->signature, arguments};
    thread.tail_calls = &chain;
    // The buffers can be reused, since a callee has read its arguments before it makes its own tail call.
    do {
        const ir::Signature signature = chain.signature;
        thread.runtime.engine().call(thread, *std::exchange(chain.next, nullptr), signature, chain.arguments, results);
    } while (chain.next != nullptr && thread.pending == nullptr);
    thread.tail_calls = outer;
}

}  // namespace kiln::vm
