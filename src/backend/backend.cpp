#include "backend/backend.hpp"

#include <mutex>

#include "backend/target.hpp"
#include "backend/vector_routines.hpp"

namespace kiln::backend {

struct Backend::Target {
    Stubs stubs;
    VectorRoutines vector_routines;
    std::once_flag listing;
    std::vector<code::Symbol> symbols;
};

Backend::Backend(const ir::Services& services, Dispatch dispatch) : target_(new Target{Stubs(services, dispatch)}) {}

Backend::~Backend() = default;

const void* Backend::dispatch_entry() const { return target_->stubs.dispatch(); }

const std::vector<code::Symbol>& Backend::stubs() const {
    std::call_once(target_->listing, [&] { target_->symbols = target_->stubs.symbols(); });
    return target_->symbols;
}

void Backend::enter(ir::ThreadState& thread, const void* callable, Registers& registers) const {
    ir::CompiledLink link{{thread.top, ir::Link::Kind::compiled}, thread.exit};
    thread.top = &link;
    using Enter = void (*)(ir::ThreadState*, const void*, Registers*);
    reinterpret_cast<Enter>(const_cast<void*>(target_->stubs.enter()))(&thread, callable, &registers);
    thread.top = link.previous;
    thread.exit = link.outer_exit;
}

CompiledCode Backend::compile(ir::Function& function, const Options& options) const {
    return compile_function(function, target_->stubs, options);
}

ir::VectorRoutine Backend::vector_routine(const ir::VectorOperation& operation) const {
    return target_->vector_routines.find(operation, target_->stubs);
}

}  // namespace kiln::backend
