#pragma once

// What peer_calls.cs imports. One file of each host includes this.

#include "calls.hpp"

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {
int host_two(int a, int b) { return a + b; }
int host_five(int a, int b, int c, int d, int e) { return a + b + c + d + e; }
embedding::Vector host_vector(embedding::Vector v) { return {v.x + v.x, v.y + v.y, v.z + v.z}; }
int host_span(const int* items, int) { return items[3]; }
int host_object(void* handle) { return handle != nullptr; }
int host_text(const char* text) { return *text != '\0'; }
}
// NOLINTEND(misc-definitions-in-headers)

namespace embedding {

/// `find(name)` gives one of the loops of peer_calls.cs.
template <class Find>
void report_peer_loops(Find find) {
    report_loop("to_host_two", find("HostTwo"));
    report_loop("to_host_five", find("HostFive"));
    report_loop("to_host_vector", find("HostVector"));
    report_loop("to_host_span", find("HostSpan"));
    report_loop("to_host_object", find("HostObject"));
}

}  // namespace embedding
