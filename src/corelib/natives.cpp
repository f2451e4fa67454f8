#include "corelib/natives.hpp"

#include <algorithm>
#include <tuple>

#include "corelib/areas.hpp"
#include "support/text_hash.hpp"

namespace kiln::corelib {

#define KILN_DECLARE(area) void add_##area##_natives(Natives& natives);
KILN_NATIVE_AREAS(KILN_DECLARE)
#undef KILN_DECLARE

namespace {

std::string_view bare_name(const Native& native) { return native.name.substr(0, native.name.find('(')); }

class NativeIndex {
public:
    NativeIndex() {
        natives_.all.reserve(bucket_count);
#define KILN_ADD(area) add_##area##_natives(natives_);
        KILN_NATIVE_AREAS(KILN_ADD)
#undef KILN_ADD
        // A counting sort by bucket. Each bucket is then sorted, so that the overloads of a name are adjacent and in
        // order.
        std::vector<uint16_t> buckets(natives_.all.size());
        for (size_t i = 0; i < buckets.size(); ++i) {
            buckets[i] = static_cast<uint16_t>(bucket_of(bare_name(natives_.all[i])));
            ++bucket_starts_[buckets[i]];
        }
        for (size_t i = 1; i <= bucket_count; ++i) bucket_starts_[i] += bucket_starts_[i - 1];
        by_bucket_.resize(natives_.all.size());
        for (size_t i = buckets.size(); i-- > 0;) by_bucket_[--bucket_starts_[buckets[i]]] = &natives_.all[i];
        for (size_t i = 0; i < bucket_count; ++i) {
            if (bucket_starts_[i + 1] - bucket_starts_[i] <= 2) continue;  // two entries are already adjacent
            std::sort(by_bucket_.begin() + bucket_starts_[i], by_bucket_.begin() + bucket_starts_[i + 1], comes_before);
        }
    }

    std::span<const Native* const> find(std::string_view owner, std::string_view name) const {
        size_t bucket = bucket_of(name);
        auto matches = [&](const Native* native) { return native->owner == owner && bare_name(*native) == name; };
        auto end = by_bucket_.begin() + bucket_starts_[bucket + 1];
        auto first = std::find_if(by_bucket_.begin() + bucket_starts_[bucket], end, matches);
        return {first, std::find_if_not(first, end, matches)};
    }

    std::span<const Native> all() const { return natives_.all; }

private:
    static constexpr size_t bucket_count = 1024;

    static size_t bucket_of(std::string_view name) { return hash_text(name) % bucket_count; }

    static bool comes_before(const Native* a, const Native* b) {
        return std::tuple(a->owner, bare_name(*a), a) < std::tuple(b->owner, bare_name(*b), b);
    }

    Natives natives_;
    std::vector<const Native*> by_bucket_;
    uint16_t bucket_starts_[bucket_count + 1] = {};
};

const NativeIndex& native_index() {
    // Never destroyed, since threads may still be running when the process exits.
    static const NativeIndex& index = *new NativeIndex;
    return index;
}

}  // namespace

std::span<const Native* const> find_natives(std::string_view owner, std::string_view name) {
    return native_index().find(owner, name);
}

std::span<const Native> all_natives() { return native_index().all(); }

}  // namespace kiln::corelib
