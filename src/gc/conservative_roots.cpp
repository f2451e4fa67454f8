#include "gc/conservative_roots.hpp"

#include <algorithm>
#include <utility>

namespace kiln::gc {

// Not sanitized: stacks contain ASan's red zones, and a thread in native code may write to its callers' frames
// meanwhile.
[[gnu::no_sanitize("address", "thread")]] void ConservativeRoots::scan(const void* start, const void* end) {
    auto* word = reinterpret_cast<const uintptr_t*>(align_up(reinterpret_cast<uintptr_t>(start), sizeof(void*)));
    for (; word + 1 <= end; ++word) {
        uintptr_t value = *word;
        auto* address = reinterpret_cast<char*>(value);
        auto* before = reinterpret_cast<char*>(value - 1);
        if (space_.contains(address)) consider({address, false});
        if (value % 8 == 0 && space_.contains(before)) consider({before, true});
    }
}

void ConservativeRoots::consider(Candidate candidate) {
    if (!space_.has(space_.index_of(candidate.address), BlockFlags::used)) return;
    // Most words point at the start of an object, and so just past the last word of another. One bit tells of each.
    if (settled_ != nullptr && settled_->test(candidate.address)) return;
    if (char* object = space_.old().object_at(candidate.address)) {
        accept(candidate, object);
    } else {
        unresolved_.push_back(candidate);
    }
}

void ConservativeRoots::accept(Candidate candidate, char* object) {
    if (!candidate.past_the_end) {
        objects_.push_back(object);
    } else if (shape_of(object).element_size == 0 && candidate.address + 1 == object + size_of(object)) {
        neighbours_.push_back(object);
    }
}

void ConservativeRoots::resolve(std::span<const Range> runs) {
    if (unresolved_.empty()) return;
    if (!std::exchange(sorted_, true)) {
        std::sort(unresolved_.begin(), unresolved_.end(), [](auto a, auto b) { return a.address < b.address; });
    }
    for (Range run : runs) {
        auto next = std::partition_point(unresolved_.begin(), unresolved_.end(),
                                         [&](Candidate candidate) { return candidate.address < run.start; });
        for (char* object = run.start; next != unresolved_.end() && next->address < run.end;) {
            char* end = object + size_of(object);
            for (; next != unresolved_.end() && next->address < end; ++next) accept(*next, object);
            object = end;
        }
    }
}

void ConservativeRoots::finish() {
    std::sort(objects_.begin(), objects_.end());
    std::sort(neighbours_.begin(), neighbours_.end());
}

}  // namespace kiln::gc
