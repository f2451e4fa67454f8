#include "vm/tiering/code_map.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.hpp"

namespace kiln::vm {

namespace {

/// Copies sites and inlinees on demand, with new numbers.
class SiteCopier {
public:
    explicit SiteCopier(const ir::Function& function)
        : function_(function),
          sites_(function.arena.array<uint32_t>(function.sites.size())),
          inlinees_(function.arena.array<uint32_t>(function.inlinees.size())) {
        std::fill(sites_.begin(), sites_.end(), unset);
        std::fill(inlinees_.begin() + 1, inlinees_.end(), unset);
        copied_inlinees.push_back(function.arena, function.inlinees[0]);
    }

    ArenaVector<ir::Site> copied_sites;
    ArenaVector<ir::Inlinee> copied_inlinees;

    ir::SiteId copy(ir::SiteId id) {
        if (sites_[id] == unset) {
            ir::Site site = function_.sites[id];
            site.inlinee = copy_inlinee(site.inlinee);
            sites_[id] = copied_sites.size();
            copied_sites.push_back(function_.arena, site);
        }
        return sites_[id];
    }

private:
    static constexpr uint32_t unset = UINT32_MAX;

    uint16_t copy_inlinee(uint16_t index) {
        if (inlinees_[index] == unset) {
            ir::Inlinee inlinee{function_.inlinees[index].method, copy(function_.inlinees[index].call_site)};
            inlinees_[index] = copied_inlinees.size();
            copied_inlinees.push_back(function_.arena, inlinee);
        }
        return static_cast<uint16_t>(inlinees_[index]);
    }

    const ir::Function& function_;
    std::span<uint32_t> sites_;
    std::span<uint32_t> inlinees_;
};

template <class... T>
size_t bytes_in(const std::vector<T>&... tables) {
    return ((tables.capacity() * sizeof(T)) + ...);
}

}  // namespace

CompiledMethod::CompiledMethod(const ir::Function& function, backend::CompiledCode compiled, MemoryAccount& memory)
    : block(compiled.block),
      filter_context_offset(compiled.filter_context_offset),
      return_sites(std::move(compiled.return_sites)),
      pad_offsets(std::move(compiled.pad_offsets)),
      regions(function.regions.begin(), function.regions.end()),
      charge(&memory, MemoryKind::code) {
    SiteCopier copier(function);
    for (backend::CodeSite& entry : return_sites) entry.site = copier.copy(entry.site);
    sites.assign(copier.copied_sites.begin(), copier.copied_sites.end());
    inlinees.assign(copier.copied_inlinees.begin(), copier.copied_inlinees.end());
    charge.set(sizeof(CompiledMethod) + block.size + bytes_in(return_sites, pad_offsets, sites, inlinees, regions));
}

CompiledMethod::~CompiledMethod() {
    symbols.reset();
    code::release(block);
}

ir::SiteId CompiledMethod::site_at(const void* return_address) const {
    auto offset = static_cast<uint32_t>(static_cast<const std::byte*>(return_address) - start());
    auto found = std::lower_bound(return_sites.begin(), return_sites.end(), offset,
                                  [](backend::CodeSite entry, uint32_t at) { return entry.offset < at; });
    KILN_CHECK(found != return_sites.end() && found->offset == offset);
    return found->site;
}

size_t CodeMap::count_starting_before(const void* address) const {
    auto is_before = [&](const Entry& entry) { return entry.start < address; };
    return static_cast<size_t>(std::partition_point(entries_.begin(), entries_.end(), is_before) - entries_.begin());
}

CompiledMethod& CodeMap::add(std::unique_ptr<CompiledMethod> method) {
    std::lock_guard lock(mutex_);
    ++changes_;
    auto position = entries_.begin() + static_cast<ptrdiff_t>(count_starting_before(method->start()));
    return *entries_.insert(position, {method->start(), std::move(method)})->method;
}

CompiledMethod* CodeMap::find(const void* return_address) const {
    std::lock_guard lock(mutex_);
    size_t count = count_starting_before(return_address);
    if (count == 0) return nullptr;
    CompiledMethod* method = entries_[count - 1].method.get();
    return return_address <= method->start() + method->block.size ? method : nullptr;
}

// Not sanitized, because the words are a stack's.
[[gnu::no_sanitize("address", "thread")]] std::vector<CompiledMethod*> CodeMap::find_all(
    std::span<const uintptr_t> words) const {
    std::vector<CompiledMethod*> found;
    std::lock_guard lock(mutex_);
    if (entries_.empty()) return found;
    const auto lowest = reinterpret_cast<uintptr_t>(entries_.front().start);
    const auto highest = reinterpret_cast<uintptr_t>(entries_.back().start) + entries_.back().method->block.size;
    std::array<uintptr_t, 509> seen{};  // a deep stack repeats itself
    for (const uintptr_t word : words) {
        if (word < lowest || word > highest || std::exchange(seen[word % seen.size()], word) == word) continue;
        // The word may be both a return address at the end of one function, and the start of the next.
        const auto* address = reinterpret_cast<const std::byte*>(word);
        for (size_t count = count_starting_before(address + 1); count > 0; --count) {
            CompiledMethod* method = entries_[count - 1].method.get();
            if (address > method->start() + method->block.size) break;
            if (found.empty() || found.back() != method) found.push_back(method);
        }
    }
    return found;
}

}  // namespace kiln::vm
