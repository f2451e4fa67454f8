#include "vm/stopping/cleanup_code.hpp"

#include <algorithm>
#include <map>

#include "cil/decoder.hpp"
#include "vm/editing/revisions.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {
namespace {

using metadata::ClauseKind;
using metadata::ExceptionClause;

bool has_own_cil(const Method* method) { return method->kind() == types::MethodKind::defined && method->has_body(); }

bool is_in_finally(const TraceEntry& entry) {
    if (is_in_framework(entry.method) || !has_own_cil(entry.method)) return false;
    const std::vector<ExceptionClause> clauses =
        body_of(current_thread().runtime, entry.method, entry.edition).body.clauses;
    return std::any_of(clauses.begin(), clauses.end(), [&](const ExceptionClause& clause) {
        return (clause.kind == ClauseKind::finally || clause.kind == ClauseKind::fault) &&
               entry.il_offset - clause.handler_offset < clause.handler_length;
    });
}

/// Whether a handler only stores the exception, as the compiler's handler for an async `finally` does. A `catch` that
/// the programmer wrote pops the exception, or also sets a flag if it contains `await`.
bool only_stores_exception(metadata::Bytes code, const ExceptionClause& clause) {
    using enum cil::Op;
    for (uint32_t offset = clause.handler_offset; offset < clause.handler_end();) {
        const cil::Instruction instruction = cil::decode(code, offset);
        const cil::Op op = instruction.general;
        if (op != stloc && op != ldloc && op != ldarg && op != stfld && op != nop && op != leave) return false;
        offset = instruction.next;
    }
    return true;
}

/// The typed `catch` regions around a site correspond, in order, to the `catch` clauses around its offset.
const ExceptionClause* clause_of(const Handler& handler, const std::vector<ExceptionClause>& clauses) {
    const FramePosition& position = handler.position;
    const ir::Site* site = position.site;
    size_t inner_catches = 0;
    for (ir::RegionId id = site->region; id != handler.id; id = position.regions[id].parent) {
        if (position.regions[id].kind == ir::Region::Kind::typed_catch) ++inner_catches;
    }
    while (site->inlinee != 0) site = position.caller_of(*site);
    for (const ExceptionClause& clause : clauses) {
        const bool applies =
            clause.kind == ClauseKind::catch_ && site->il_offset - clause.try_offset < clause.try_length;
        if (applies && inner_catches-- == 0) return &clause;
    }
    return nullptr;
}

}  // namespace

bool Handler::belongs_to_script() const {
    if (region().kind == ir::Region::Kind::cleanup) {
        for (const ir::Site* at = position.site; at->inlinee != 0; at = position.caller_of(*at)) {
            if (is_in_framework(static_cast<Method*>(position.inlinees[at->inlinee].method))) return false;
        }
    }
    return !is_in_framework(method());
}

bool is_async_body(Method* method) {
    if (!method->name().ends_with("MoveNext") || !has_own_cil(method)) return false;
    const types::TypeList interfaces = method->owner()->interfaces();
    return std::any_of(interfaces.begin(), interfaces.end(), [](const Type* type) {
        return type->is_corelib("System.Runtime.CompilerServices", "IAsyncStateMachine");
    });
}

AsyncHandler as_async_handler(const Handler& handler) {
    const ir::Region& region = handler.region();
    if (region.kind != ir::Region::Kind::typed_catch || !is_async_body(handler.method())) return {};
    const KeptBody kept = body_of(current_thread().runtime, handler.method(), handler.position.own_edition);
    const metadata::MethodBody& body = kept.body;
    const ExceptionClause* clause = clause_of(handler, body.clauses);
    if (clause == nullptr) return {};
    const auto* caught = static_cast<const Type*>(region.selector);
    if (caught->is(Known::exception) && region.parent == ir::no_region)
        return {AsyncHandler::Kind::completion, clause->handler_offset};
    if (caught->is(Known::object) && only_stores_exception(body.code, *clause))
        return {AsyncHandler::Kind::finally, clause->handler_offset};
    return {};
}

uintptr_t find_cleanup_in_progress(Thread& thread) {
    // Limit the search: once the abort is delivered, only a newly entered `finally` block can be running, and its first
    // poll is near the top of the stack.
    constexpr size_t most_frames_beyond = 32;
    size_t frames_beyond = 0;
    AbortProgress& progress = thread.abort_progress;
    std::map<const ir::Site*, bool> sites_in_finally;  // a deep stack repeats the same few calls
    std::vector<TraceEntry> methods;
    uintptr_t callees_end = 1;
    for (StackWalker walker(thread); walker.next();) {
        if (!walker.is_managed()) continue;
        const auto frame = reinterpret_cast<uintptr_t>(walker.address());
        if (progress.delivered && frame > progress.known_cleanup_frame && ++frames_beyond > most_frames_beyond) break;
        const auto [known, is_new] = sites_in_finally.try_emplace(walker.position().site, false);
        // After OSR the async method has a deeper frame than the one that caught the abort.
        if (is_new || frame <= progress.async_frame) {
            methods.clear();
            walker.append_trace(methods);
            if (frame <= progress.async_frame && !methods.empty() && methods.back().method == progress.async_method &&
                methods.back().il_offset >= progress.async_offset) {
                return callees_end;
            }
            if (is_new) known->second = std::any_of(methods.begin(), methods.end(), is_in_finally);
        }
        if (known->second) {
            progress.known_cleanup_frame = std::max(progress.async_frame, frame);
            return callees_end;
        }
        callees_end = frame;
    }
    return 0;
}

uintptr_t find_outermost_script_frame(Thread& thread) {
    uintptr_t outermost = 0;
    std::vector<TraceEntry> methods;
    for (StackWalker walker(thread); walker.next();) {
        if (!walker.is_managed()) continue;
        methods.clear();
        walker.append_trace(methods);
        if (std::any_of(methods.begin(), methods.end(), [](TraceEntry at) { return !is_in_framework(at.method); }))
            outermost = reinterpret_cast<uintptr_t>(walker.address());
    }
    return outermost;
}

}  // namespace kiln::vm
