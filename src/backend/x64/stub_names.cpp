#include <algorithm>

#include "backend/x64/stubs.hpp"

namespace kiln::backend::target {

std::vector<code::Symbol> symbols_of(const Stubs& stubs) {
    constexpr const char* traps[] = {"null_reference", "index_out_of_range", "overflow",
                                     "divide_by_zero", "arithmetic",         "array_mismatch"};
    constexpr const char* services[] = {"poll", "allocate", "allocate_array", "lookup", "initialize_class"};
    std::vector<code::Symbol> symbols = {{"kiln::enter", stubs.enter()},
                                         {"kiln::dispatch", stubs.dispatch()},
                                         {"kiln::unwind", stubs.unwind()},
                                         {"kiln::dirty_card", stubs.dirty_card()}};
    for (size_t i = 0; i < std::size(traps); ++i) {
        symbols.push_back({std::string("kiln::throw_") + traps[i], stubs.trap(static_cast<ir::Trap>(i))});
    }
    for (size_t i = 0; i < std::size(services); ++i) {
        const std::string name = std::string("kiln::") + services[i];
        symbols.push_back({name, stubs.service(static_cast<x64::Service>(i), false)});
        symbols.push_back({name + "_ymm", stubs.service(static_cast<x64::Service>(i), true)});
    }
    std::sort(symbols.begin(), symbols.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
    for (size_t i = 0; i < symbols.size(); ++i) {
        const void* end = i + 1 < symbols.size() ? symbols[i + 1].start : std::to_address(stubs.bytes().end());
        symbols[i].size = reinterpret_cast<uintptr_t>(end) - reinterpret_cast<uintptr_t>(symbols[i].start);
    }
    return symbols;
}

}  // namespace kiln::backend::target
