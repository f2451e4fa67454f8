#include "importer/importer.hpp"

#include <algorithm>
#include <cmath>

#include "importer/inlining/inliner.hpp"
#include "importer/intrinsics/intrinsics.hpp"
#include "importer/late_binding.hpp"
#include "importer/method_importer.hpp"
#include "types/missing_assembly.hpp"

namespace kiln::importer {

namespace {

ir::Function& new_function(Method* method, Arena& arena) {
    ir::Function& function = *arena.make<ir::Function>(arena);
    function.inlinees.push_back(arena, {method, 0});
    return function;
}

void finish(Emitter& e, Outcome* outcome) {
    constexpr float most_quick_calls = 1000;
    e.finish();
    if (outcome != nullptr)
        outcome->quick_calls = static_cast<uint32_t>(std::ceil(std::min(e.quick_calls, most_quick_calls)));
}

/// Builds a standalone function for a method that is normally expanded at its call sites, for calls through a pointer.
ir::Function* import_expansion(Environment& environment, const Request& request, Widenings& widenings, Arena& arena,
                               Outcome* outcome) {
    ir::Function& function = new_function(request.method, arena);
    Emitter e(function, environment, request, widenings);
    Scope scope{request.method};
    e.scope = &scope;
    Value result_address = ir::no_value;
    Call call{request.method, receive_arguments(e, request.method, request.method->signature(), result_address)};
    e.site = function.sites.size();
    function.sites.push_back(arena, {});
    if (!expand(e, call)) return nullptr;
    emit_return(e, call.result_type(), call.result, result_address);
    finish(e, outcome);
    return &function;
}

ir::Function& import_once(Environment& environment, const Request& request, const LateBinding* late,
                          Widenings& widenings, Arena& arena, Outcome* outcome) {
    Method* method = request.method;
    if (!request.filter_clause && !request.replacement) {
        const Implementation* known = environment.implementation(method, false);
        bool has_only_cil =
            known != nullptr && known->kind < Implementation::Kind::runtime && !may_be_intrinsic(method);
        if (ir::Function* expanded =
                has_only_cil ? nullptr : import_expansion(environment, request, widenings, arena, outcome)) {
            return *expanded;
        }
    }
    ir::Function& function = new_function(method, arena);
    Emitter e(function, environment, request, widenings);
    Body body(method, *environment.implementation(method, true), arena, late);
    MethodImporter importer(e, method, body);
    if (request.filter_clause) {
        importer.import_filter(*request.filter_clause);
    } else if (request.replacement) {
        importer.import_replacement(*request.replacement);
    } else {
        Outcome imported = importer.import_method();
        if (outcome != nullptr) *outcome = imported;
    }
    finish(e, outcome);
    return function;
}

ir::Function& import_until_settled(Environment& environment, const Request& request, const LateBinding* late,
                                   Arena& arena, Outcome* outcome) {
    Widenings widenings;
    while (true) {
        try {
            if (request.inline_log != nullptr) request.inline_log->clear();
            if (request.shown != nullptr) request.shown->clear();
            return import_once(environment, request, late, widenings, arena, outcome);
        } catch (const InliningFailed&) {  // the callee is now marked as not inlinable
        } catch (const Widenings::Found&) {
        }
    }
}

/// Returns what `read` does, given the binding that the method's CIL needs: nearly always none.
template <class Read>
decltype(auto) with_binding(Environment& environment, Method* method, const Read& read) {
    if (Method* precompiled = LateBinding::source_of(environment, method)) {
        try {
            const Speculation speculation(environment);
            return read(nullptr);
        } catch (const types::MissingAssembly&) {  // rare, so binding late costs other methods nothing
        }
        try {
            const LateBinding late(environment, precompiled);
            return read(&late);
        } catch (const cil::InvalidProgram&) {  // `newobj` may have named a struct, which its token does not tell
        }
    }
    return read(nullptr);
}

}  // namespace

ir::Function& import(Environment& environment, const Request& request, Arena& arena, Outcome* outcome) {
    return with_binding(environment, request.method, [&](const LateBinding* late) -> ir::Function& {
        return import_until_settled(environment, request, late, arena, outcome);
    });
}

std::span<const bool> dead_variables(Environment& environment, Method* method, uint32_t il_offset, Arena& arena) {
    return with_binding(environment, method, [&](const LateBinding* late) {
        const Body body(method, *environment.implementation(method, true), arena, late);
        const Lifetimes lifetimes(method, body, arena);
        const std::span<bool> dead = arena.array<bool>(body.variables.size());
        for (uint32_t i = 0; i < dead.size(); ++i) dead[i] = lifetimes.fate(i, il_offset) == Fate::dead;
        return dead;
    });
}

}  // namespace kiln::importer
