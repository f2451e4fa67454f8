#include "vm/code_map.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kiln::vm {

namespace {

/// Copies sites and inlinees on demand, with new numbers.
class SiteCopier {
public:
    SiteCopier(const ir::Function& function, CompiledMethod& method)
        : function_(function),
          method_(method),
          sites_(function.sites.size(), unset),
          inlinees_(function.inlinees.size(), unset) {
        inlinees_[0] = 0;
        method.inlinees.push_back(function.inlinees[0]);
    }

    ir::SiteId copy(ir::SiteId id) {
        if (sites_[id] == unset) {
            ir::Site site = function_.sites[id];
            site.inlinee = copy_inlinee(site.inlinee);
            sites_[id] = static_cast<uint32_t>(method_.sites.size());
            method_.sites.push_back(site);
        }
        return sites_[id];
    }

private:
    static constexpr uint32_t unset = UINT32_MAX;

    uint16_t copy_inlinee(uint16_t index) {
        if (inlinees_[index] == unset) {
            ir::Inlinee inlinee{function_.inlinees[index].method, copy(function_.inlinees[index].call_site)};
            inlinees_[index] = static_cast<uint32_t>(method_.inlinees.size());
            method_.inlinees.push_back(inlinee);
        }
        return static_cast<uint16_t>(inlinees_[index]);
    }

    const ir::Function& function_;
    CompiledMethod& method_;
    std::vector<uint32_t> sites_;
    std::vector<uint32_t> inlinees_;
};

}  // namespace

CompiledMethod::CompiledMethod(const ir::Function& function, backend::CompiledCode compiled)
    : block(compiled.block),
      filter_context_offset(compiled.filter_context_offset),
      return_sites(compiled.return_sites),
      pad_offsets(std::move(compiled.pad_offsets)),
      regions(function.regions.begin(), function.regions.end()) {
    SiteCopier copier(function, *this);
    for (backend::CodeSite& entry : return_sites) entry.site = copier.copy(entry.site);
    sites.shrink_to_fit();
    inlinees.shrink_to_fit();
}

CompiledMethod::~CompiledMethod() { code::release(block); }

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

const CompiledMethod& CodeMap::add(std::unique_ptr<CompiledMethod> method) {
    std::lock_guard lock(mutex_);
    auto position = entries_.begin() + static_cast<ptrdiff_t>(count_starting_before(method->start()));
    return *entries_.insert(position, {method->start(), std::move(method)})->method;
}

const CompiledMethod* CodeMap::find(const void* return_address) const {
    std::lock_guard lock(mutex_);
    size_t count = count_starting_before(return_address);
    if (count == 0) return nullptr;
    const CompiledMethod* method = entries_[count - 1].method.get();
    return return_address <= method->start() + method->block.size ? method : nullptr;
}

}  // namespace kiln::vm
