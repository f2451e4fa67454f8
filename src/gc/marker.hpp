#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "gc/embedder.hpp"
#include "gc/evacuation.hpp"
#include "gc/space.hpp"

namespace kiln::gc {

/// One thread's part in tracing old objects: those that it has yet to mark, and the loop that does so. It never throws:
/// if the process runs out of memory it drops work, and says that it has `failed`.
class alignas(64) Marker {
public:
    struct Shared {
        Space& space;
        Embedder& embedder;
        Evacuation& evacuation;
        std::mutex evacuation_mutex;
    };

    explicit Marker(Shared& shared) : shared_(shared) {}

    /// Queues an old object.
    void push(void* object) {
        if (make_room(1)) stack_[size_++] = static_cast<char*>(object);
    }

    /// Does some tens of microseconds of work. `in_parallel` says whether other markers are running.
    void work(bool in_parallel);

    bool has_work() const { return size_ != 0 || !spilled_.empty() || !long_arrays_.empty(); }
    bool has_work_to_share() const { return size_ > 1 || !spilled_.empty() || !long_arrays_.empty(); }

    /// Whether this lies in the rest of a long array. Only a few are looked at, so it may be wrongly false.
    bool is_waiting_to_scan(Range part) const;

    /// Gives up to half of its work, and at least something.
    void share_with(Marker& other);
    /// Gives all of it, with the counts.
    void hand_over_to(Marker& other);

    bool failed() const { return failed_; }
    size_t marked_bytes() const { return marked_bytes_; }
    /// As `marked_bytes`, but counts the elements of an array only as they are scanned: a measure of the time taken.
    size_t traced_bytes() const { return marked_bytes_ - unscanned_bytes_; }

private:
    struct Elements {
        const ObjectShape* shape;
        Range range;
    };

    bool make_room(size_t count) { return size_ + count <= capacity_ || grow(count); }
    bool grow(size_t count);
    void add_long_array(Elements elements);
    void hand_over_counts(Marker& other, size_t marked_bytes, size_t unscanned_bytes);

    void add_spilled(std::vector<char*>& objects);

    template <bool in_parallel, bool remembers>
    void mark_queued(size_t most_bytes);
    void scan_irregular(char* object);
    void scan_array_piece();
    void visit(void** slot);
    void remember(const void* slot, const void* object);

    Shared& shared_;
    std::unique_ptr<char*[]> stack_;
    size_t size_ = 0;
    size_t capacity_ = 0;
    std::vector<std::vector<char*>> spilled_;  ///< Older parts of the stack, which so never has much to copy.
    std::vector<Elements> long_arrays_;        ///< Scanned a piece at a time, to keep the stack and the pause short.
    size_t marked_bytes_ = 0;
    size_t unscanned_bytes_ = 0;
    bool failed_ = false;
};

}  // namespace kiln::gc
