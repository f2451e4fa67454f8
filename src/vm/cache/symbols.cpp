#include "vm/cache/symbols.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace kiln::vm::cache {

void SymbolTable::read(RecordReader& in) {
    stored_words_ = in.get_all<uint32_t>();
    stored_ends_ = in.get_all<uint32_t>();
}

void SymbolTable::write(RecordWriter& out) const {
    std::vector<uint32_t> all(stored_words_.begin(), stored_words_.end());
    all.insert(all.end(), words_.begin(), words_.end());
    out.put_all(all);
    all.assign(stored_ends_.begin(), stored_ends_.end());
    for (const uint32_t end : ends_) all.push_back(static_cast<uint32_t>(stored_words_.size()) + end);
    out.put_all(all);
}

std::span<const uint32_t> SymbolTable::definition(Symbol symbol) const {
    const auto nth = [](std::span<const uint32_t> words, std::span<const uint32_t> ends, uint32_t n) {
        return words.first(ends[n]).subspan(n == 0 ? 0 : ends[n - 1]);
    };
    return symbol < stored_count() ? nth(stored_words_, stored_ends_, symbol)
                                   : nth(words_, ends_, symbol - stored_count());
}

/// The definition's bucket, or else a free one with its hash.
SymbolTable::Bucket& SymbolTable::bucket_of(std::span<const uint32_t> words) {
    uint64_t mixed = 0;
    for (const uint32_t word : words) mixed = hash_mix(mixed, word);
    const auto hash = static_cast<uint32_t>(mixed);
    for (size_t at = hash;; ++at) {
        Bucket& bucket = buckets_[at & (buckets_.size() - 1)];
        if (bucket.symbol == no_symbol) return bucket = {no_symbol, hash};
        if (bucket.hash == hash && std::ranges::equal(definition(bucket.symbol), words)) return bucket;
    }
}

void SymbolTable::grow() {
    constexpr size_t fewest_buckets = 4096;
    const std::vector<Bucket> old =
        std::exchange(buckets_, std::vector<Bucket>(std::max(fewest_buckets, std::bit_ceil(2 * size_t{count()}))));
    if (old.empty()) {
        for (Symbol symbol = 0; symbol < count(); ++symbol) bucket_of(definition(symbol)).symbol = symbol;
    }
    for (const Bucket bucket : old) {
        if (bucket.symbol == no_symbol) continue;
        size_t at = bucket.hash;
        while (buckets_[at & (buckets_.size() - 1)].symbol != no_symbol) ++at;
        buckets_[at & (buckets_.size() - 1)] = bucket;
    }
}

Symbol SymbolTable::intern(std::span<const uint32_t> words) {
    if (4 * size_t{count()} >= 3 * buckets_.size()) grow();
    Bucket& bucket = bucket_of(words);
    if (bucket.symbol != no_symbol) return bucket.symbol;
    bucket.symbol = count();
    words_.insert(words_.end(), words.begin(), words.end());
    ends_.push_back(static_cast<uint32_t>(words_.size()));
    return bucket.symbol;
}

}  // namespace kiln::vm::cache
