#include "backend/backend.hpp"

#include "backend/target.hpp"
#include "backend/vector_routines.hpp"

namespace kiln::backend {

struct Backend::Target {
    target::StubsPointer stubs;
    VectorRoutines vector_routines;
};

Backend::Backend(const ir::Services& services, Dispatch dispatch)
    : target_(new Target{target::make_stubs(services, dispatch)}) {}

Backend::~Backend() = default;

const void* Backend::dispatch_entry() const { return target::dispatch_entry(*target_->stubs); }

std::vector<code::Symbol> Backend::stubs() const { return target::symbols_of(*target_->stubs); }

void Backend::enter(ir::ThreadState& thread, const void* callable, Registers& registers) const {
    ir::CompiledLink link{{thread.top, ir::Link::Kind::compiled}, thread.exit};
    thread.top = &link;
    target::enter(*target_->stubs, thread, callable, registers);
    thread.top = link.previous;
    thread.exit = link.outer_exit;
}

CompiledCode Backend::compile(ir::Function& function, const Options& options) const {
    return target::compile(function, *target_->stubs, options);
}

ir::VectorRoutine Backend::vector_routine(const ir::VectorOperation& operation) const {
    return target_->vector_routines.find(operation, *target_->stubs);
}

}  // namespace kiln::backend
