#include "opt/optimizer.hpp"

#include <algorithm>

#include "ir/text.hpp"
#include "ir/verifier.hpp"
#include "opt/passes.hpp"
#include "support/error.hpp"

namespace kiln::opt {

namespace {

enum class When : uint8_t {
    always,
    unpromoted,    // some slot may have become promotable
    unsimplified,  // some pass has left work for `simplify`
    unclean,       // the graph has changed, or a block has emptied
    unsimplified_loops,
    unsimplified_late,
    after,  // the pass before it ran
    loops,  // the function has any
};

struct Pass {
    std::string_view name;
    void (*run)(Context&);
    When when = When::always;
};

void hoist(Context& context) { hoist_invariants(context, Speculation::fields); }

/// By now the code outside the loops has nothing more to give, unless `divide` has rewritten it.
void simplify_late(Context& context) { has_divisions(context.function) ? simplify(context) : simplify_loops(context); }

void finish(Context& context) {
    if (std::exchange(context.keeps_preheaders, false) || context.needs_cleaning) clean_graph(context);
    context.weigh();
}

constexpr Pass pipeline[] = {
    {"clean", clean_graph},
    {"promote", promote_slots},
    {"simplify", simplify},
    {"dead-code", remove_dead_code},
    {"clean", clean_graph, When::unclean},
    {"promote", promote_slots, When::unpromoted},
    {"thread", thread_jumps},
    {"simplify", simplify, When::unsimplified},
    {"dead-code", remove_dead_code, When::after},
    {"clean", clean_graph, When::unclean},
    {"escape", localize_objects},
    {"untangle", untangle_loops, When::loops},
    {"invert", invert_loops, When::loops},
    {"simplify", simplify_loops, When::unsimplified_loops},
    {"dead-code", remove_dead_code, When::after},
    {"clean", clean_graph, When::after},
    {"unroll", unroll_loops, When::loops},
    {"version", version_loops, When::loops},
    {"hoist", hoist, When::loops},
    {"casts", forget_casts},
    {"divide", expand_divisions},
    {"simplify", simplify_late, When::unsimplified_late},
    {"dead-code", remove_dead_code, When::after},
    {"clean", clean_graph, When::unclean},
    {"select", convert_to_selects},
    {"clean", clean_graph, When::unclean},
    {"vectorize", vectorize_loops, When::loops},
    {"range-tests", merge_range_tests, When::loops},
    {"polls", thin_polls, When::loops},
    {"barriers", remove_barriers},
    {"weights", finish},
};

bool is_due(const Pass& pass, Context& context, bool previous_was_due) {
    switch (pass.when) {
    case When::unpromoted: return context.needs_promoting;
    case When::unsimplified: return context.needs_simplifying;
    case When::unclean: return context.needs_cleaning;
    case When::after: return previous_was_due;
    case When::loops: return context.has_loops();
    case When::unsimplified_loops: return context.needs_simplifying && context.has_loops();
    case When::unsimplified_late:
        return context.needs_simplifying && (context.has_loops() || has_divisions(context.function));
    default: return true;
    }
}

void inspect(const Function& function, const Options& options, std::string_view stage) {
    if (options.dump && (options.dump_after == stage || options.dump_after == "all")) {
        options.dump->append("; after ").append(stage).append("\n").append(print(function)).append("\n");
    }
    if (options.verify) verify(function, stage);
}

}  // namespace

void optimize(ir::Function& function, const Options& options) {
    Context context(function, options);
    inspect(function, options, "import");
    if (options.minimal) {
        clean_graph(context);
        finish(context);
        return inspect(function, options, "weights");
    }
    bool due = true;
    for (const Pass& pass : pipeline) {
        due = is_due(pass, context, due);
        if (!due || (pass.name == options.skip && pass.run != finish)) continue;
        pass.run(context);
        inspect(function, options, pass.name);
        if (options.oracle != nullptr) options.oracle->checkpoint();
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
        pass.run(context);
        context.order();
        return inspect(function, options, name);
    }
    fail("the optimiser has no pass called '{}'", name);
}

}  // namespace kiln::opt
