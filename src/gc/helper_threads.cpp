#include "gc/helper_threads.hpp"

#include <algorithm>
#include <utility>

#include "gc/try_allocating.hpp"
#include "os/process_copy.hpp"

namespace kiln::gc {
namespace {

/// Marking is soon limited by memory.
constexpr unsigned most_helpers = 7;
constexpr size_t stack_size = size_t{256} << 10;

constexpr size_t smallest_page = 4096;
constexpr size_t bytes_touched_at_once = size_t{256} << 10;

/// Differs in a copy of the process.
uint32_t process_number() {
    static std::atomic<uint32_t> number = 0;
    [[maybe_unused]] static const bool counting = (in_process_copy([] { ++number; }), true);
    return number;
}

}  // namespace

HelperThreads::~HelperThreads() {
    if (threads_.empty() || is_inherited()) return;
    ending_ = true;
    ++job_number_;
    wake_word(job_number_);
    for (OsThread& thread : threads_) thread.join();
}

bool HelperThreads::is_inherited() const { return process_ != process_number(); }

size_t HelperThreads::count() {
    if (!std::exchange(started_, true)) {
        process_ = process_number();
        auto body = [](void* self) -> void* {
            static_cast<HelperThreads*>(self)->serve();
            return nullptr;
        };
        try_allocating([&] {
            for (unsigned i = 1; i < std::min(processor_count(), most_helpers + 1); ++i) {
                if (!threads_.emplace_back().start(body, this, stack_size)) return threads_.pop_back();
            }
        });
    }
    return is_inherited() ? 0 : threads_.size();
}

void HelperThreads::run(const std::function<void()>& own, const std::function<void()>& help) {
    job_ = &help;
    ++job_number_;
    wake_word(job_number_);
    own();
    job_ = nullptr;
    while (uint32_t working = working_.load()) wait_on_word(working_, working);
}

void HelperThreads::touch_later(Range range) {
    std::unique_lock lock(mutex_);
    try_allocating([&] { untouched_.push_back(range); });
    lock.unlock();
    ++job_number_;
    wake_word(job_number_);
}

void HelperThreads::cancel_touching() {
    if (threads_.empty() || is_inherited()) return;
    std::lock_guard lock(mutex_);
    untouched_.clear();
}

[[gnu::no_sanitize("thread")]] bool HelperThreads::touch_some() {
    std::unique_lock lock(mutex_);
    if (untouched_.empty()) return false;
    Range& rest = untouched_.front();
    const Range part{rest.start, rest.start + std::min(rest.size(), bytes_touched_at_once)};
    rest.start = part.end;
    if (rest.empty()) untouched_.erase(untouched_.begin());
    lock.unlock();
    // The program may be using the memory by now, so this replaces a zero with a zero. A compiler may turn an addition
    // of zero into a load, which would fault in nothing.
    for (char* page = part.start; page < part.end; page += smallest_page) {
        char zero = 0;
        __atomic_compare_exchange_n(page, &zero, 0, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
    return true;
}

void HelperThreads::serve() {
    name_current_thread("kiln collector");
    for (uint32_t seen = 0; !ending_;) {
        wait_on_word(job_number_, seen);
        seen = job_number_;
        ++working_;
        if (const auto* job = job_.load()) (*job)();
        if (--working_ == 0) wake_word(working_);
        while (job_number_ == seen && touch_some()) continue;
    }
}

}  // namespace kiln::gc
