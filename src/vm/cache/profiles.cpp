#include "vm/cache/profiles.hpp"

#include <algorithm>

#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::vm::cache {

namespace {

constexpr uint32_t fewest_calls = 16;
/// A profile of this many calls needs no help.
constexpr uint32_t enough_calls = 150;

struct StoredSample {
    Reference value;
    uint32_t count;
};

Symbol name_sample(Namer& namer, const ir::SiteProfile& site, const void* sample) {
    void* value = const_cast<void*>(sample);
    if (site.has_types) return namer.name_for_code(static_cast<Type*>(value));
    const bool is_method = static_cast<types::Callable*>(value)->callable_kind == types::CallableKind::method;
    return is_method ? namer.name(static_cast<Method*>(value)) : no_symbol;
}

void write_site(EntryWriter& out, const ir::SiteProfile& site) {
    out.put(site.il_offset);
    out.put(site.observed);
    out.put_all(site.edge_counts);
    std::vector<StoredSample> samples;
    for (const ir::SiteProfile::Sample& sample : site.commonest) {
        const Symbol symbol =
            sample.count != 0 && sample.value != nullptr ? name_sample(out.namer, site, sample.value) : no_symbol;
        if (symbol != no_symbol) samples.push_back({out.refer_to(symbol), sample.count});
    }
    out.put_all(samples);
}

}  // namespace

void store_profile(CodeCache& cache, Method* method, const interp::Code& code) {
    const uint32_t calls = interp::call_count(code);
    if (calls < fewest_calls || (calls < enough_calls && cache.has_machine_code(method))) return;
    const ir::Profile profile = interp::profile(code);
    cache.store(method, Section::profile, [&](EntryWriter& out) {
        out.put(profile.calls);
        out.put(static_cast<uint32_t>(profile.sites.size()));
        for (const ir::SiteProfile& site : profile.sites) write_site(out, site);
    });
}

std::optional<ir::Profile> stored_profile(Thread& thread, Method* method, uint32_t calls) {
    CodeCache* cache = thread.runtime.engine().cache();
    std::optional<Entry> entry =
        cache != nullptr && calls < enough_calls ? cache->find(thread, method, Section::profile) : std::nullopt;
    if (!entry) return std::nullopt;
    ir::Profile profile{.calls = entry->in.get<uint32_t>()};
    if (profile.calls <= calls) return std::nullopt;
    profile.sites.resize(entry->in.get<uint32_t>());
    for (ir::SiteProfile& site : profile.sites) {
        site.il_offset = entry->in.get<uint32_t>();
        site.observed = entry->in.get<uint32_t>();
        site.edge_counts = entry->in.get_vector<uint32_t>();
        std::ranges::transform(entry->in.get_all<StoredSample>(), site.commonest, [&](const StoredSample& sample) {
            return ir::SiteProfile::Sample{entry->at(sample.value), sample.count};
        });
    }
    return profile;
}

}  // namespace kiln::vm::cache
