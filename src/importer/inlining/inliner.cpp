#include "importer/inlining/inliner.hpp"

#include <algorithm>

#include "importer/inlining/candidate.hpp"
#include "importer/method_importer.hpp"
#include "types/missing_assembly.hpp"

namespace kiln::importer {

namespace {

// Sizes are in bytes of CIL.
constexpr uint32_t trivial_size = 20;      // about what the call itself takes
constexpr uint32_t interpreted_size = 32;  // a constructor of four fields
constexpr uint32_t cold_size = 64;         // in a cold block, to keep a struct's address from escaping
constexpr uint32_t warm_size = 64;
constexpr uint32_t usual_size = 128;
constexpr uint32_t hot_size = 320;
constexpr uint32_t guessed_size = 32;  // outside the loops of a method that nothing has shown to be hot
constexpr uint32_t largest_size = hot_size + hot_size / 2;  // unless it asks to be inlined
constexpr float warm_weight = 0.25F;
constexpr float hot_weight = 3;

constexpr uint32_t max_depth = 24;
// In IR instructions of the whole function.
constexpr uint32_t ordinary_budget = 5000;
constexpr uint32_t hard_budget = 40000;

bool is_slot_address(const Emitter& e, const Item& item) {
    if (item.kind != Kind::byref) return false;
    const ir::Inst& inst = e.function[item.value];
    return inst.op == Op::slot || (inst.op == Op::add && e.function[inst.a()].op == Op::slot);
}

/// Whether an argument would let an inlined callee be optimised: a constant, a slot's address or a new object.
bool is_informative(const Emitter& e, const Item& item) {
    if (item.kind == Kind::object) return item.deferred != Deferred::no || e.function[item.value].op == Op::allocate;
    return is_slot_address(e, item) || e.function.is_constant(item.value);
}

uint32_t occurrences_in_scope(const Emitter& e, const Method* method) {
    uint32_t count = 0;
    for (const Scope* scope = e.scope; scope != nullptr; scope = scope->caller)
        count += scope->method == method ? 1 : 0;
    return count;
}

bool has_profile(const Emitter& e) {
    const Scope* root = e.scope;
    while (root->caller != nullptr) root = root->caller;
    return root->profile != nullptr;
}

/// True of a game's main loop, which is called once, or once more after the hot loop of its caller.
bool may_never_end(const Emitter& e, Method* method) {
    const bool is_repeated = !e.request.replacement || e.scope->is_in_loop;
    const ir::Profile* profile = e.environment.profile(method);
    return !is_repeated || profile == nullptr || profile->calls < 2;
}

const char* why_impossible(const Emitter& e, Method* method, Facts facts) {
    if (method->is_no_inlining()) return "it is marked NoInlining";
    if (forbids_optimization(method)) return "it is marked NoOptimization";
    if (forbids_optimization(e.request.method)) return "its caller is marked NoOptimization";
    if ((method->flags() & metadata::method_flags::require_security_object) != 0) return "it looks for its caller";
    if (method->is_pinvoke()) return "it calls native code";
    if (std::ranges::count(e.environment.unready_callees, method) != 0)
        return "it needs an assembly that is not loaded";
    if (facts.needs_own_frame) return "it needs a frame of its own";
    if (!facts.returns) return "it always throws";
    if (e.scope->depth >= max_depth) return "inlining is too deep";
    if (e.function.insts.size() > hard_budget || e.function.inlinees.size() >= UINT16_MAX)
        return "the caller is too large";
    if (occurrences_in_scope(e, method) > 1) return "it is recursive";
    const Attention attention = e.environment.attention(method);
    if (attention >= Attention::frame) return "it is being debugged";
    if (attention == Attention::none && !(method->assembly()->is_editable() && method->token())) return nullptr;
    if (!e.optimizing()) return "it may be edited or debugged";
    if (facts.has_loop && facts.has_call && (attention >= Attention::variables || may_never_end(e, method)))
        return "its loop needs a side exit";
    return nullptr;
}

const char* why_unprofitable(const Emitter& e, const Call& call, Facts facts) {
    auto any_argument = [&](auto test) {
        return std::any_of(call.arguments.begin(), call.arguments.end(),
                           [&](const Item& item) { return test(e, item); });
    };
    // On a path that throws, optimise for size: a callee that makes calls is no smaller than a call to it.
    bool may_grow = e.scope->is_throwing && facts.has_call;
    if (facts.size <= trivial_size && !facts.has_loop && !may_grow) return nullptr;
    const bool frees_slot = facts.size <= cold_size && any_argument(is_slot_address);
    if (is_cold(e)) return frees_slot ? nullptr : "the call is cold";
    if (call.method->is_aggressive_inlining()) return nullptr;
    if (e.request.is_quick && !call.is_tail && !frees_slot && !e.scope->is_in_loop) return "its caller is not hot yet";
    bool awaits_profile =
        facts.has_loop && e.scope->profile != nullptr && e.environment.profile(call.method) == nullptr;
    if (awaits_profile) return "its loops have not been profiled";
    if (e.function.insts.size() > ordinary_budget) return "the caller is too large";
    uint32_t limit = e.weight >= hot_weight ? hot_size : e.weight >= warm_weight ? usual_size : warm_size;
    if (!has_profile(e)) limit = e.weight >= hot_weight ? usual_size : guessed_size;
    if (any_argument(is_informative)) limit += limit / 2;
    if ((facts.has_loop && e.weight < hot_weight) || occurrences_in_scope(e, call.method) != 0) limit /= 2;
    return facts.size <= limit ? nullptr : "it is too large for how often it is called";
}

/// Whether to inline for the interpreter. Only small straight-line leaf methods qualify: that saves the call without
/// importing code that may never run, or losing a profile.
bool suits_interpreter(const Emitter& e, Method* method, Candidate& candidate) {
    Facts facts = candidate.facts(interpreted_size);
    return facts.size <= interpreted_size && !facts.has_branch && !facts.has_call &&
           why_impossible(e, method, facts) == nullptr;
}

InlineResult decide_for_compiler(const Emitter& e, const Call& call, Candidate& candidate) {
    Facts facts = candidate.facts(call.method->is_aggressive_inlining() ? Facts::max_size : largest_size);
    const char* refusal = why_impossible(e, call.method, facts);
    if (refusal == nullptr) refusal = why_unprofitable(e, call, facts);
    if (e.request.inline_log != nullptr) {
        e.request.inline_log->push_back({e.scope->method, call.method, e.scope->il_offset, e.scope->depth, refusal});
    }
    if (refusal == nullptr) return InlineResult::inlined;
    // An edit may make it return, while this code is still running.
    const bool may_return = facts.returns || call.method->assembly()->is_editable();
    return may_return ? InlineResult::refused : InlineResult::never_returns;
}

void import_inlinee(Emitter& e, Call& call, Candidate& candidate) {
    // Check the arguments first, so that the caller's invalid CIL is not blamed on the callee.
    for (size_t i = 0; i < call.arguments.size(); ++i) {
        call.arguments[i] = e.coerce(call.arguments[i], call.argument_type(i));
    }
    try {
        call.result = MethodImporter(e, call.method, candidate.body()).import_inlined(call.arguments);
    } catch (const cil::InvalidProgram&) {
        candidate.forbid();
        throw InliningFailed{};
    } catch (const types::MissingAssembly&) {
        e.environment.unready_callees.push_back(call.method);
        throw InliningFailed{};
    }
}

}  // namespace

InlineResult try_inline(Emitter& e, Call& call) {
    const Implementation* implementation = e.environment.implementation(call.method, false);
    if (implementation == nullptr || !e.live()) return InlineResult::refused;
    const Speculation speculation(e.environment);
    Candidate candidate(call.method, *implementation, e.arena());
    InlineResult result = e.optimizing()                                 ? decide_for_compiler(e, call, candidate)
                          : suits_interpreter(e, call.method, candidate) ? InlineResult::inlined
                                                                         : InlineResult::refused;
    if (result == InlineResult::inlined) import_inlinee(e, call, candidate);
    return result;
}

}  // namespace kiln::importer
