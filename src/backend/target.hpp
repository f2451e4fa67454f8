#pragma once

// What each processor's folder supplies.

#include "backend/backend.hpp"
#include "backend/machine.hpp"

namespace kiln::backend::target {

/// The code that one runtime's functions share.
class Stubs;

struct StubsDeleter {
    void operator()(Stubs* stubs) const;
};
using StubsPointer = std::unique_ptr<Stubs, StubsDeleter>;

/// Throws `Error` if the processor lacks an extension that generated code uses.
StubsPointer make_stubs(const ir::Services& services, Dispatch dispatch);
const void* dispatch_entry(const Stubs& stubs);
std::vector<code::Symbol> symbols_of(const Stubs& stubs);
void enter(const Stubs& stubs, ir::ThreadState& thread, const void* callable, Registers& registers);

CompiledCode compile(ir::Function& function, const Stubs& stubs, const Options& options);

}  // namespace kiln::backend::target
