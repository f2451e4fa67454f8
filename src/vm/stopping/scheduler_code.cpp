#include "vm/stopping/scheduler_code.hpp"

#include "vm/calls/native.hpp"
#include "vm/exceptions/stack_walk.hpp"

namespace kiln::vm {
namespace {

bool is_in_scheduler(Thread& thread, bool counts_entry) {
    if (thread.runtime.options().owns_process) return false;
    std::vector<TraceEntry> methods;
    for (StackWalker walker(thread); walker.next(); methods.clear()) {
        if (walker.is_managed()) walker.append_trace(methods);
        for (const TraceEntry& entry : methods) {
            if (!is_in_framework(entry.method)) return false;
            const Library::Role role = thread.runtime.library().role_of(entry.method);
            if (role != Library::Role::other) return role == Library::Role::scheduler || counts_entry;
            counts_entry = false;
        }
    }
    return thread.belongs_to_framework;
}

}  // namespace

bool runs_scheduler_code(Thread& thread) { return is_in_scheduler(thread, false); }

bool may_allocate_from_reserve(Thread& thread) { return is_in_scheduler(thread, true); }

}  // namespace kiln::vm
