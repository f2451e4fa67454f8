#include "vm/stopping/framework_locks.hpp"

#include <algorithm>

#include "vm/exceptions/stack_walk.hpp"

namespace kiln::vm {
namespace {

constexpr std::string_view lock_types[] = {"Monitor", "Lock", "SpinLock", "SpinWait", "ReaderWriterLockSlim"};

Type* outermost_owner(const Method* method) {
    Type* type = method->owner();
    while (type->enclosing() != nullptr) type = type->enclosing();
    return type;
}

bool implements_lock(const Method* method) {
    const Type* type = outermost_owner(method);
    return type->assembly()->is_corelib() && type->name_space() == "System.Threading" &&
           std::ranges::find(lock_types, type->name()) != std::end(lock_types);
}

/// The methods of the innermost call into the framework, outermost first.
std::vector<const Method*> innermost_framework_call(Thread& thread) {
    std::vector<const Method*> methods;
    std::vector<TraceEntry> frame;
    for (StackWalker walker(thread); walker.next(); frame.clear()) {
        if (walker.is_managed()) walker.append_trace(frame);
        for (const TraceEntry& entry : frame) {
            if (!is_in_framework(entry.method)) return {methods.rbegin(), methods.rend()};
            methods.push_back(entry.method);
        }
    }
    return {methods.rbegin(), methods.rend()};
}

}  // namespace

bool waits_for_framework_lock(Thread& thread, Wait kind) {
    const std::vector<const Method*> methods = innermost_framework_call(thread);
    const auto lock = std::ranges::find_if(methods, implements_lock);
    // `Monitor.Enter` is a native, which has no frame.
    if (lock == methods.begin() || (lock == methods.end() && kind != Wait::lock)) return false;
    // `Monitor.Wait` is alertable while it waits for a pulse, but not while it takes the lock back.
    if (kind == Wait::alertable && (*lock)->name() == "Wait") return false;
    const Method* called = methods.front();
    const auto is_of_called_class = [&](const Method* method) { return method->owner() == called->owner(); };
    return called->is_static() || !std::all_of(methods.begin(), lock, is_of_called_class);
}

}  // namespace kiln::vm
