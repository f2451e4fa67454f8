#pragma once

// Names for address ranges, process-wide, so that listings can say what an address is. All of it is thread-safe.

#include <cstddef>
#include <optional>
#include <string>

namespace kiln::code {

struct Symbol {
    std::string name;
    const void* start = nullptr;
    size_t size = 0;
};

/// Replaces any symbol with the same start. One of size 0 names its start alone.
void add_symbol(const void* start, size_t size, std::string name);

/// Does nothing if no symbol starts there.
void remove_symbol(const void* start) noexcept;

/// The symbol whose range holds `address`.
std::optional<Symbol> find_symbol(const void* address);

}  // namespace kiln::code
