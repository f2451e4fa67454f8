#include "vm/tiering/address_names.hpp"

#include <fmt/core.h>

namespace kiln::vm {

void AddressNames::add(const void* start, size_t size, std::string name) {
    if (start != nullptr) by_start_.try_emplace(reinterpret_cast<uintptr_t>(start), Entry{size, std::move(name)});
}

void AddressNames::extend(const void* start, size_t size) {
    by_start_.at(reinterpret_cast<uintptr_t>(start)).size = size;
}

std::string AddressNames::find(uint64_t address) const {
    const auto after = by_start_.upper_bound(address);
    if (after == by_start_.begin()) return {};
    const auto& [start, entry] = *std::prev(after);
    if (address == start) return entry.name;
    return address - start < entry.size ? fmt::format("{}+{:#x}", entry.name, address - start) : std::string();
}

}  // namespace kiln::vm
