// Lets a debugger read the variables of compiled frames, by copying them to the frame before a call.

#include <algorithm>

#include "importer/method_importer.hpp"

namespace kiln::importer {

namespace {

/// The copies share a slot with the filters' context, which a stack walk can find, and start after it.
constexpr uint32_t first_offset = 16;

Value shown_slot(ir::Function& function) {
    if (function.filter_context_slot == ir::no_slot) {
        const Value made = function.add_slot(ir::layout_of(Access::i64), true);
        function.filter_context_slot = static_cast<uint32_t>(function[made].imm);
    }
    return function.slots[function.filter_context_slot].address;
}

bool is_wanted(Emitter& e, Method* callee) {
    if (callee != nullptr && e.environment.attention(callee) != Attention::none) {
        e.environment.assumptions.emplace_back(Assumption::Kind::body, callee);  // until it gets a breakpoint
        if (e.environment.attention(callee) == Attention::statements) return true;
    }
    for (const Scope* scope = e.scope; scope != nullptr; scope = scope->caller) {
        if (e.environment.attention(scope->method) >= Attention::variables) return true;
    }
    return false;
}

}  // namespace

ShownCall::ShownCall(Emitter& emitter, Method* callee) : e_(emitter), site_(emitter.site) {
    if (e_.request.shown == nullptr || !e_.live() || !is_wanted(e_, callee)) return;
    std::vector<ShownVariable>& shown = *e_.request.shown;
    const size_t first = shown.size();
    uint32_t end = first_offset;
    for (const Scope* scope = e_.scope; scope != nullptr && scope->importer != nullptr; scope = scope->caller) {
        if (!scope->importer->show_variables(end)) break;
    }
    if (shown.size() == first) return;
    const ir::Layout*& layout = e_.function.slots[e_.function.filter_context_slot].layout;
    if (layout->size < end) layout = e_.arena().make<ir::Layout>(align_up<uint32_t>(end, 16), 16U, false);
    // The call gets a site of its own, because the copies are not current at any other.
    const ir::Site site = e_.function.sites[site_];
    e_.site = e_.function.sites.size();
    e_.function.sites.push_back(e_.arena(), site);
    for (size_t i = first; i < shown.size(); ++i) shown[i].place = e_.site;
}

bool MethodImporter::show_variables(uint32_t& end) {
    if (e_.environment.attention(scope_.method) == Attention::none) return !flow_.is_in_handler();
    uint32_t inner_calls = 0;
    for (const Scope* inner = e_.scope; inner != &scope_; inner = inner->caller)
        inner_calls += inner->method == scope_.method ? 1 : 0;
    const auto show = [&](uint32_t variable) {
        // The callee may change a variable through its address, which would leave a copy out of date.
        const bool is_address = body_.variables[variable].addresses != 0;
        Type* type = variables_.type_of(variable);
        const Place copy{shown_slot(e_.function), end};
        if (is_address) {
            e_.store(Access::i64, copy.base, end, variables_.address(variable).value);
        } else {
            e_.write(type, copy, variables_.load(variable));
        }
        e_.request.shown->push_back({0, inner_calls, scope_.method, type, variable, end, is_address});
        end += is_address ? 8 : align_up<uint32_t>(type->size(), 8);
    };
    for (uint32_t argument = 0; argument < body_.argument_count; ++argument) show(argument);
    for (const NamedLocal& local : e_.environment.named_locals(scope_.method)) {
        if (local.is_in_scope(scope_.il_offset) && local.variable < body_.variables.size()) show(local.variable);
    }
    return !flow_.is_in_handler();
}

}  // namespace kiln::importer
