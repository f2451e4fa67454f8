#include "code/symbol_map.hpp"

#include <cstdint>
#include <map>
#include <mutex>

#include "os/process_copy.hpp"

namespace kiln::code {

namespace {

struct SymbolMap {
    std::mutex mutex;
    std::map<const void*, Symbol> by_start;
};

SymbolMap& symbols() {
    static SymbolMap* map = [] {
        around_process_copy([] { symbols().mutex.lock(); }, [] { symbols().mutex.unlock(); });
        return new SymbolMap;
    }();
    return *map;
}

}  // namespace

void add_symbol(const void* start, size_t size, std::string name) {
    std::lock_guard lock(symbols().mutex);
    symbols().by_start[start] = {std::move(name), start, size};
}

void remove_symbol(const void* start) noexcept {
    std::lock_guard lock(symbols().mutex);
    symbols().by_start.erase(start);
}

std::optional<Symbol> find_symbol(const void* address) {
    std::lock_guard lock(symbols().mutex);
    auto after = symbols().by_start.upper_bound(address);
    if (after == symbols().by_start.begin()) return std::nullopt;
    const Symbol& symbol = std::prev(after)->second;
    size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(symbol.start);
    if (offset != 0 && offset >= symbol.size) return std::nullopt;
    return symbol;
}

}  // namespace kiln::code
