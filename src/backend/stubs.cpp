#include "backend/stubs.hpp"

#include <algorithm>
#include <string>

namespace kiln::backend {

std::vector<code::Symbol> Stubs::symbols() const {
    constexpr const char* traps[] = {"null_reference", "index_out_of_range", "overflow",  "divide_by_zero",
                                     "arithmetic",     "array_mismatch",     "misaligned"};
    static_assert(std::size(traps) == trap_count);
    constexpr const char* services[] = {"poll",   "poll_after_native", "allocate", "allocate_array",
                                        "lookup", "initialize_class"};
    static_assert(std::size(services) == service_count);
    std::vector<code::Symbol> symbols = {{"kiln::enter", enter()},
                                         {"kiln::dispatch", dispatch()},
                                         {"kiln::unwind", unwind()},
                                         {"kiln::dirty_card", dirty_card()},
                                         {"kiln::cold_call", cold_call()}};
    for (size_t i = 0; i < std::size(traps); ++i) {
        symbols.push_back({std::string("kiln::throw_") + traps[i], trap(static_cast<ir::Trap>(i))});
    }
    const bool has_wide = service_tails_[1] != 0;
    for (size_t i = 0; i < std::size(services); ++i) {
        const std::string name = std::string("kiln::") + services[i];
        symbols.push_back({name, service(static_cast<Service>(i), false)});
        if (has_wide) symbols.push_back({name + "_ymm", service(static_cast<Service>(i), true)});
    }
    symbols.push_back({std::string("kiln::throw") += shared_tail_suffix, entry(trap_tail_)});
    symbols.push_back({std::string("kiln::service") += shared_tail_suffix, entry(service_tails_[0])});
    if (has_wide) symbols.push_back({std::string("kiln::service_ymm") += shared_tail_suffix, entry(service_tails_[1])});
    std::sort(symbols.begin(), symbols.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
    for (size_t i = 0; i < symbols.size(); ++i) {
        const void* end = i + 1 < symbols.size() ? symbols[i + 1].start : std::to_address(code_.bytes().end());
        symbols[i].size = reinterpret_cast<uintptr_t>(end) - reinterpret_cast<uintptr_t>(symbols[i].start);
    }
    return symbols;
}

}  // namespace kiln::backend
