#include "gc/evacuation.hpp"

#include <algorithm>
#include <array>

#include "gc/try_allocating.hpp"

namespace kiln::gc {
namespace {

/// Scanning a card takes about as long as copying this many bytes.
constexpr size_t bytes_per_card = 256;
constexpr size_t bytes_per_handle = 96;

/// Keeps one block from taking much of a pause.
constexpr size_t most_referrers_of_sparse_block = 2048;

/// Evacuation is left out unless it frees this much, and an eighth of what is in use.
constexpr size_t smallest_gain = size_t{2} << 20;

/// A full collection moves at most this share of the old bytes, which bounds the memory of the remembered cards.
constexpr size_t old_bytes_per_moved_byte = 8;

}  // namespace

template <class Wanted>
void Evacuation::choose(Wanted wanted) {
    bool chosen = try_allocating([&] {
        position_of_block_.resize(space_.block_count());
        for (size_t index = 0; index < space_.block_count(); ++index) {
            size_t bytes = space_.old().marked_bytes(index);
            if (bytes == 0 || space_.has(index, BlockFlags::in_reserve) || !wanted(index, bytes)) continue;
            position_of_block_[index] = static_cast<uint32_t>(candidates_.size());
            candidates_.push_back({static_cast<uint32_t>(index)});
            space_.set(index, BlockFlags::candidate, true);
        }
    });
    if (!chosen) abandon();
}

void Evacuation::choose_sparse(size_t old_bytes) {
    constexpr size_t step = block_size / 32;
    const size_t wanted_gain = std::max(smallest_gain, space_.used_bytes() / 8);
    if (space_.used_bytes() < old_bytes + wanted_gain) return;

    // By occupancy, up to a half.
    std::array<size_t, block_size / 2 / step> bytes_at{};
    size_t gain = 0;
    auto is_sparse = [&](size_t index, size_t bytes) {
        return bytes != 0 && bytes < block_size / 2 && space_.old().entering(index) == nullptr;
    };
    for (size_t index = 0; index < space_.block_count(); ++index) {
        size_t bytes = space_.old().marked_bytes(index);
        if (!is_sparse(index, bytes)) continue;
        bytes_at[bytes / step] += bytes;
        gain += block_size - bytes;
    }
    if (gain < wanted_gain) return;

    size_t left = std::max(2 * smallest_gain, old_bytes / old_bytes_per_moved_byte);
    for (size_t& bytes : bytes_at) left -= bytes = std::min(bytes, left);
    most_referrers_ = most_referrers_of_sparse_block;
    choose([&](size_t index, size_t bytes) {
        if (!is_sparse(index, bytes) || bytes_at[bytes / step] < bytes) return false;
        bytes_at[bytes / step] -= bytes;
        return true;
    });
}

void Evacuation::choose_all(bool even_full) {
    most_referrers_ = SIZE_MAX;
    const MarkBits& old = space_.old();
    choose([&](size_t index, size_t bytes) {
        char* first = old.entering(index);
        if (first != nullptr && size_of(first) > largest_medium_object && bytes == block_size) return false;
        // A full block may be a part of a run of medium objects, with room at its ends.
        bool is_linked = first != nullptr || (index + 1 < space_.block_count() && old.entering(index + 1) != nullptr);
        return even_full || is_linked || bytes < block_size - block_size / 32;
    });
}

void Evacuation::abandon() {
    for (; next_ < candidates_.size(); ++next_) space_.set(candidates_[next_].block, BlockFlags::candidate, false);
    candidates_ = std::vector<Candidate>();
    position_of_block_ = std::vector<uint32_t>();
    next_ = 0;
    handle_positions_ = {};
    list_positions_ = {};
}

template <class Item>
void Evacuation::add(Candidate& candidate, std::vector<Item>& items, Item item) {
    if (items.size() < most_referrers_ && try_allocating([&] { items.push_back(item); })) return;
    candidate = {.block = candidate.block, .given_up = true};
}

void Evacuation::remember(const void* slot, const void* object) {
    const size_t index = space_.index_of(object);
    if (space_.index_of(slot) == index) return;
    Candidate& candidate = candidates_[position_of_block_[index]];
    const auto card = static_cast<uint32_t>(space_.cards().index_of(slot));
    if (candidate.given_up || (!candidate.cards.empty() && candidate.cards.back() == card)) return;
    add(candidate, candidate.cards, card);
}

/// Null unless the object is yet to be evacuated.
Evacuation::Candidate* Evacuation::candidate_of(const void* reference) {
    if (!space_.contains(reference) || !space_.has(space_.index_of(reference), BlockFlags::candidate)) return nullptr;
    Candidate& candidate = candidates_[position_of_block_[space_.index_of(reference)]];
    return candidate.given_up ? nullptr : &candidate;
}

void Evacuation::remember_handle(Handle slot) {
    if (Candidate* candidate = candidate_of(*slot)) add(*candidate, candidate->handles, slot);
}

bool Evacuation::remember_roots(const Slice& slice) {
    if (!has_candidates()) return true;
    size_t done = 0;
    auto pass = [&](auto part) {
        while (const size_t bytes = part()) {
            if (slice.is_over(done += bytes)) return false;
        }
        return true;
    };
    const std::function<void(Handle)> visit_handle = [&](Handle slot) { remember_handle(slot); };
    for (size_t kind = 0; kind < handle_positions_.size(); ++kind) {
        size_t& position = handle_positions_[kind];
        if (!pass([&] { return handles_.visit_some(static_cast<HandleKind>(kind), position, visit_handle); }))
            return false;
    }
    for (size_t number = 0; number < list_positions_.size(); ++number) {
        const auto list = static_cast<FinalizationQueue::List>(number);
        const std::function<void(void**, size_t)> visit = [&](void** slot, size_t index) {
            if (Candidate* candidate = candidate_of(*slot)) add(*candidate, candidate->finalizable, {list, index});
        };
        if (!pass([&] { return finalization_.visit_some(list, list_positions_[number], visit); })) return false;
    }
    return true;
}

void Evacuation::remember_stored_handles() {
    if (has_candidates()) handles_.for_each_stored([&](Handle slot) { remember_handle(slot); });
}

Evacuation::Batch Evacuation::plan(size_t bytes) const {
    Batch batch;
    for (size_t cost = 0; next_ + batch.count < candidates_.size() && cost <= bytes; ++batch.count) {
        const Candidate& candidate = candidates_[next_ + batch.count];
        const size_t marked_bytes = space_.old().marked_bytes(candidate.block);
        cost += marked_bytes + (candidate.cards.size() + 8) * bytes_per_card;
        cost += (candidate.handles.size() + candidate.finalizable.size()) * bytes_per_handle;
        batch.finalizable.insert(batch.finalizable.end(), candidate.finalizable.begin(), candidate.finalizable.end());
        batch.most_objects += marked_bytes / 16 + 2;
    }
    return batch;
}

size_t Evacuation::make_young(const Batch& batch) {
    size_t total = 0;
    for (size_t i = next_; i < next_ + batch.count; ++i) {
        Candidate& candidate = candidates_[i];
        // A block that died has lost its flag, and may be in use again.
        candidate.given_up |= !space_.has(candidate.block, BlockFlags::candidate);
        space_.set(candidate.block, BlockFlags::candidate, false);
        if (candidate.given_up) continue;
        for (Handle slot : candidate.handles) handles_.touch(slot);
        space_.old().for_each_object(candidate.block, [&](char* object, size_t size) {
            if (size > largest_medium_object) return;
            space_.make_young(object, size);
            total += size;
        });
    }
    return total;
}

void Evacuation::dirty_cards(const Batch& batch) {
    const CardTable& table = space_.cards();
    for (const size_t end = next_ + batch.count; next_ < end; ++next_) {
        const Candidate candidate = std::move(candidates_[next_]);
        if (candidate.given_up) continue;
        for (uint32_t card : candidate.cards) table.make_dirty(card);
        // References within a block are not remembered, but a part of it may belong to an object that stays old.
        const size_t first = table.index_of(space_.start_of(candidate.block));
        for (size_t card = first; card < first + cards_per_block; ++card) table.make_dirty(card);
    }
    if (!has_candidates()) abandon();
}

}  // namespace kiln::gc
