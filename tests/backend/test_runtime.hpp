#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "backend/backend.hpp"
#include "gc/embedder.hpp"
#include "gc/heap.hpp"

namespace kiln::backend {

using Words = std::vector<uint64_t>;

/// A compiled function, which is its own Callable.
struct Compiled {
    const void* entry = nullptr;
    ir::Function* function = nullptr;
    CompiledCode code;
};

/// The least runtime that compiled code needs. Its services destroy every register that they may.
class TestRuntime : public ir::ThreadState, gc::Embedder {
public:
    TestRuntime();
    ~TestRuntime();

    /// A function whose address is known before its code is.
    Compiled& declare();
    Compiled& compile(Compiled& target, Options options = {});
    Compiled& compile(std::string_view text, Options options = {}) { return compile(parse(declare(), text), options); }
    Compiled& parse(Compiled& target, std::string_view text);

    /// The results, with the upper half of each 32-bit one cleared; nothing if it threw.
    std::optional<Words> call(const Compiled& target, const Words& arguments);

    /// The sites of the compiled frames, innermost first.
    std::vector<ir::SiteId> walk() const;

    const gc::CardTable& cards() const { return heap_.cards(); }

    static void destroy_registers();

    Backend& backend() { return backend_; }

    std::optional<ir::Trap> last_trap;
    std::vector<ir::SiteId> last_walk;
    uintptr_t real_limit = 0;  // a poll below it throws
    int polls = 0;
    int slow_calls = 0;
    int64_t last_length = 0;
    uint64_t slow_object[64] = {};

private:
    bool stop_world() override { return true; }
    void scan_roots(gc::RootVisitor&) override {}
    void resume_world() override {}

    ir::Services services();
    const Compiled* find(uintptr_t return_address, ir::SiteId& site) const;
    ir::Landing unwind();

    Arena arena_;
    gc::Heap heap_;
    Backend backend_;
    std::deque<Compiled> functions_;
};

}  // namespace kiln::backend
