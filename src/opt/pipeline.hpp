#pragma once

// Every run of every pass, in order. pass_order.hpp says why the order is what it is.

#include "opt/passes.hpp"

namespace kiln::opt {

enum class When : uint8_t {
    always,
    loops,                 // the function has any
    unpromoted,            // some slot may have become promotable
    unsimplified,          // some pass has left work for `simplify`
    unsimplified_loops,    // the same, and the function has loops
    unsimplified_late,     // the same, and it has loops or divisions
    unclean,               // the graph has changed, or a block has emptied
    unclean_or_preheaded,  // the same, or the loop passes have kept empty preheaders
    after,                 // the row above was due
    follow_up,             // the nearest pass above that is not a follow-up has set `Context::needs_follow_up`
};

struct Pass {
    std::string_view name;
    void (*run)(Context&);
    When when = When::always;
    /// The pass and its follow-ups are repeated up to this many times, for as long as it asks for them.
    uint8_t rounds = 1;
    /// The back end depends on this run, so neither `Options::skip` nor `Options::minimal` leaves it out.
    bool required = false;
};

// scripts/project.py reads the names from these rows.
inline constexpr Pass pipeline[] = {
    {"clean", clean_graph},
    {"promote", promote_slots},
    {"simplify", simplify},
    {"dead-code", remove_dead_code},
    {"stray-polls", remove_stray_polls},
    {"choose-exits", choose_exits},
    {"dead-code", remove_dead_code, When::follow_up},
    {"clean", clean_graph, When::unclean},
    {"promote", promote_slots, When::unpromoted},
    {"thread", thread_jumps, When::always, 3},
    {"simplify", simplify, When::follow_up},
    {"dead-code", remove_dead_code, When::follow_up},
    {"clean", clean_graph, When::follow_up},
    {"simplify", simplify, When::unsimplified},
    {"dead-code", remove_dead_code, When::after},
    {"clean", clean_graph, When::unclean},

    // Each round can remove the objects that only those of the round before referred to.
    {"escape", move_objects_to_frame, When::always, 3},
    {"promote", promote_slots, When::follow_up},
    {"simplify", simplify, When::follow_up},
    {"dead-code", remove_dead_code, When::follow_up},

    {"untangle", untangle_loops, When::loops},
    {"invert", invert_loops, When::loops},
    {"simplify", simplify_loops, When::unsimplified_loops},
    {"dead-code", remove_dead_code, When::after},
    {"clean", clean_graph, When::after},

    {"exits", thin_exits, When::loops},
    {"dead-code", remove_dead_code, When::follow_up},
    {"clean", clean_graph, When::follow_up},

    {"unroll", unroll_loops, When::loops},
    {"simplify", simplify, When::follow_up},
    {"promote", promote_slots, When::follow_up},
    {"dead-code", remove_dead_code, When::follow_up},
    {"clean", clean_graph, When::follow_up},

    {"version", version_loops, When::loops},
    {"hoist", hoist_speculatively, When::loops},
    {"casts", remove_cast_marks},
    {"divide", expand_divisions},
    {"simplify", simplify_late, When::unsimplified_late},
    {"dead-code", remove_dead_code, When::after},
    {"clean", clean_graph, When::unclean},
    {"select", convert_to_selects},
    {"clean", clean_graph, When::unclean},

    {"vectorize", vectorize_loops, When::loops},
    {"rehoist", hoist_without_speculation, When::follow_up},
    {"simplify", simplify, When::follow_up},
    {"dead-code", remove_dead_code, When::follow_up},
    {"clean", clean_graph, When::follow_up},

    {"range-tests", merge_range_tests, When::loops},
    {"polls", thin_polls, When::loops},
    {"dead-code", remove_dead_code, When::follow_up},

    {"barriers", remove_barriers},
    {.name = "clean", .run = clean_graph_and_preheaders, .when = When::unclean_or_preheaded, .required = true},
    {.name = "weights", .run = set_weights, .required = true},
};

}  // namespace kiln::opt
