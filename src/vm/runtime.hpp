#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "types/loader.hpp"
#include "types/object.hpp"
#include "vm/options.hpp"

namespace kiln::gc {
class Heap;
}

namespace kiln::vm {

using types::Array;
using types::Field;
using types::Known;
using types::Method;
using types::Object;
using types::String;
using types::Type;

class CallTimer;
class Ending;
class Engine;
class HeapEmbedder;
class Library;
class Monitors;
class Runtime;
class Safepoints;
class Threads;
struct Thread;

/// State that one area of the runtime keeps; see `Runtime::part`.
class Part {
public:
    virtual ~Part() = default;
};

/// One instance of .NET. Everything that touches objects or runs code takes a `Thread` that is inside it.
class Runtime {
public:
    /// Runs no managed code. `library` must outlive it.
    Runtime(Options options, const Library& library);
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    /// Ends the runtime's threads and frees everything.
    ~Runtime();

    const Options& options() const { return options_; }
    const Library& library() const { return library_; }
    types::Loader& loader() const { return *loader_; }
    gc::Heap& heap() const { return *heap_; }
    Threads& threads() const { return *threads_; }
    Safepoints& safepoints() const { return *safepoints_; }
    Monitors& monitors() const { return *monitors_; }
    Ending& ending() const { return *ending_; }
    Engine& engine() const { return *engine_; }

    /// Interrupts each host call that lasts longer. Call it before any thread has entered.
    void set_call_timeout(uint64_t nanoseconds);
    /// Null without a timeout.
    CallTimer* call_timer() const { return call_timer_.get(); }

    /// Whether framework code has been cut short, so that its state may be broken.
    bool damaged() const { return damaged_.load(std::memory_order_relaxed); }
    void note_damage() { damaged_.store(true, std::memory_order_relaxed); }

    /// This runtime's one `T`, a `Part` that is made from the runtime on first use. Parts are destroyed in the reverse
    /// of that order, after the threads have ended and before the heap and the types go.
    template <class T>
    T& part() {
        static const unsigned index = next_part_index();
        Part* found = parts_[index].load(std::memory_order_acquire);
        if (found == nullptr) found = add_part(index, [](Runtime& self) -> Part* { return new T(self); });
        return static_cast<T&>(*found);
    }

private:
    static constexpr unsigned max_parts = 48;

    static unsigned next_part_index();
    Part* add_part(unsigned index, Part* (*make)(Runtime&));

    Options options_;
    const Library& library_;
    std::unique_ptr<types::Loader> loader_;
    std::unique_ptr<Threads> threads_;
    std::unique_ptr<Safepoints> safepoints_;
    std::unique_ptr<Monitors> monitors_;
    std::unique_ptr<Ending> ending_;
    std::unique_ptr<CallTimer> call_timer_;
    std::unique_ptr<HeapEmbedder> heap_embedder_;
    std::unique_ptr<gc::Heap> heap_;
    std::unique_ptr<Engine> engine_;
    std::atomic<bool> damaged_{false};
    std::recursive_mutex parts_lock_;
    std::vector<std::unique_ptr<Part>> parts_in_order_;
    std::atomic<Part*> parts_[max_parts]{};
};

inline bool is_in_framework(const Method* method) { return method->assembly()->is_in_framework(); }

}  // namespace kiln::vm
