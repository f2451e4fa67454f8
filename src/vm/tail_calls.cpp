#include "vm/tail_calls.hpp"

#include <algorithm>

#include "vm/engine.hpp"
#include "vm/stack_walk.hpp"
#include "vm/thread.hpp"

namespace kiln::vm {

/// On the stack of the frame that makes the calls, where the collector sees the arguments.
struct TailCallChain {
    static constexpr size_t most_arguments = 64;

    const ir::Link* link;  ///< of that frame
    types::Callable* next = nullptr;
    const ir::Signature* signature = nullptr;
    uint64_t arguments[most_arguments];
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

}  // namespace

void tail_call(Thread& thread, types::Callable* callee, const ir::Signature* signature, const uint64_t* arguments,
               uint64_t* results) {
    TailCallChain* outer = thread.tail_calls;
    size_t count = signature->parameters.size();
    if (outer != nullptr && count <= TailCallChain::most_arguments && returns_to(thread, *outer)) {
        outer->next = callee;
        outer->signature = signature;
        std::copy_n(arguments, count, outer->arguments);
        return;
    }
    TailCallChain chain;
    chain.link = thread.top;
    thread.tail_calls = &chain;
    // A callee has taken its arguments before it can leave new ones.
    do {
        thread.runtime.engine().call(thread, *callee, *signature, arguments, results);
        callee = std::exchange(chain.next, nullptr);
        signature = chain.signature;
        arguments = chain.arguments;
    } while (callee != nullptr && thread.pending == nullptr);
    thread.tail_calls = outer;
}

}  // namespace kiln::vm
