#include "opt/optimizer.hpp"

#include <algorithm>

#include "ir/text.hpp"
#include "ir/verifier.hpp"
#include "opt/pass_order.hpp"
#include "support/error.hpp"

namespace kiln::opt {

namespace {

bool is_due(const Pass& pass, Context& context, bool previous_was_due) {
    switch (pass.when) {
    case When::loops: return context.has_loops();
    case When::unpromoted: return context.needs_promoting;
    case When::unsimplified: return context.needs_simplifying;
    case When::unsimplified_loops: return context.needs_simplifying && context.has_loops();
    case When::unsimplified_late:
        return context.needs_simplifying && (context.has_loops() || has_divisions(context.function));
    case When::unclean: return context.needs_cleaning;
    case When::unclean_or_preheaded: return context.needs_cleaning || context.keeps_preheaders;
    case When::after: return previous_was_due;
    case When::follow_up: return false;  // `run_with_follow_ups` runs these
    default: return true;
    }
}

void inspect(const Function& function, const Options& options, std::string_view stage) {
    if (options.dump && (options.dump_after == stage || options.dump_after == "all")) {
        options.dump->append("; after ").append(stage).append("\n").append(print(function)).append("\n");
    }
    if (options.verify) verify(function, stage);
}

inline void run(const Pass& pass, Context& context) {
    const Options& options = context.options;
    if (pass.name == options.skip && !pass.required) return;
    pass.run(context);
    if (options.dump != nullptr || options.verify) inspect(context.function, options, pass.name);
    if (options.oracle != nullptr) options.oracle->checkpoint();
}

/// `pass` is a row of `pipeline`.
inline void run_with_follow_ups(const Pass& pass, Context& context) {
    for (int round = 0; round < pass.rounds; ++round) {
        run(pass, context);
        if (!std::exchange(context.needs_follow_up, false)) return;
        for (const Pass* next = &pass + 1; next->when == When::follow_up; ++next) run(*next, context);
    }
}

}  // namespace

void optimize(ir::Function& function, const Options& options) {
    Context context(function, options);
    inspect(function, options, "import");
    bool due = true;
    for (const Pass& pass : pipeline) {
        due = (pass.required || !options.minimal) && is_due(pass, context, due);
        if (due) run_with_follow_ups(pass, context);
    }
}

std::vector<std::string_view> stage_names() {
    std::vector<std::string_view> names = {"import"};
    for (const Pass& pass : pipeline) {
        if (std::find(names.begin(), names.end(), pass.name) == names.end()) names.push_back(pass.name);
    }
    return names;
}

void run_pass(ir::Function& function, std::string_view name, const Options& options) {
    for (const Pass& pass : pipeline) {
        if (pass.name != name) continue;
        Context context(function, options);
        run_with_follow_ups(pass, context);
        context.order();
        return inspect(function, options, name);
    }
    fail("the optimiser has no pass called '{}'", name);
}

}  // namespace kiln::opt
