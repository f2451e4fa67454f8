// Stands in for backend.cpp on a processor that has no code generator, where the runtime only interprets.

#include "backend/backend.hpp"
#include "support/error.hpp"

namespace kiln::backend {

struct Backend::Target {};

Backend::Backend(const ir::Services& /*services*/, Dispatch /*dispatch*/) {}

Backend::~Backend() = default;

const void* Backend::dispatch_entry() const { return nullptr; }

std::vector<code::Symbol> Backend::stubs() const { return {}; }

ir::VectorRoutine Backend::vector_routine(const ir::VectorOperation& /*operation*/) const { KILN_UNREACHABLE(); }

void Backend::enter(ir::ThreadState& /*thread*/, const void* /*callable*/, Registers& /*registers*/) const {
    KILN_UNREACHABLE();
}

CompiledCode Backend::compile(ir::Function& /*function*/, const Options& /*options*/) const {
    fail("kiln has no compiler for this processor; use the interpreter");
}

}  // namespace kiln::backend
