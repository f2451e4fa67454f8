#pragma once

#include <vector>

#include "ir/execution.hpp"
#include "ir/function.hpp"
#include "vm/exceptions/exceptions.hpp"

namespace kiln::interp {
struct Frame;
}

namespace kiln::vm {

/// A managed frame's current site, with its function's tables for interpreting it.
struct FramePosition {
    /// The call site at which the inlinee that contains `inlined` was inlined.
    const ir::Site* caller_of(const ir::Site& inlined) const { return &sites[inlinees[inlined.inlinee].call_site]; }
    uint32_t edition_at(const ir::Site& at) const { return at.inlinee == 0 ? own_edition : edition; }

    const ir::Site* site;
    const ir::Site* sites;
    const ir::Inlinee* inlinees;
    const ir::Region* regions;
    uint32_t own_edition, edition;  ///< as in `CompiledMethod`
};

FramePosition position_of(const interp::Frame& frame);

struct CompiledMethod;

/// Visits the physical frames of the calling thread, innermost first.
class StackWalker {
public:
    enum class Kind : uint8_t {
        interpreted,
        compiled,
        compiled_entry,  ///< the stub through which C++ entered the compiled frames just visited
        boundary,
    };

    explicit StackWalker(Thread& thread);

    /// Moves to the first or the next frame; false past the last.
    bool next();

    Kind kind() const { return kind_; }
    bool is_managed() const { return kind_ == Kind::interpreted || kind_ == Kind::compiled; }
    /// Identifies the frame among the live ones. For a compiled frame or entry stub, this is its frame pointer.
    const void* address() const;
    const ir::Link& link() const { return *link_; }
    /// For a `compiled_entry`: the return address into the stub.
    const void* return_address() const { return return_address_; }

    // Of a managed frame.
    const FramePosition& position() const { return position_; }
    void* filter_context() const;
    /// Of a compiled frame.
    const void* pad_address(ir::RegionId region) const;
    /// Appends the frame's method and its inlinees, innermost first, leaving out the runtime's own stubs. Dynamic
    /// methods are left out too unless asked for, since they belong neither to the framework nor to the program.
    void append_trace(std::vector<TraceEntry>& trace, bool with_dynamic = false) const;

private:
    bool enter_link();
    void enter_compiled_frame();

    Thread& thread_;
    Kind kind_ = Kind::boundary;
    const ir::Link* link_ = nullptr;
    bool started_ = false;
    ir::ExitFrame exit_;
    const uintptr_t* frame_ = nullptr;
    const void* return_address_ = nullptr;
    const CompiledMethod* compiled_ = nullptr;
    FramePosition position_;
};

/// The calling thread's managed methods, innermost first.
std::vector<TraceEntry> current_trace(Thread& thread, size_t most = SIZE_MAX);
/// The same with dynamic methods, as a user is shown it.
std::vector<TraceEntry> shown_trace(Thread& thread, size_t most = SIZE_MAX);

/// The methods that an exception has passed through since it was thrown.
std::span<const TraceEntry> exception_trace(Thread& thread, Object* exception);
/// Null if none of the methods is collectible, or memory runs out. Otherwise an `object[]` that keeps them alive, and
/// whose first element is `first`.
Array* keepers_of_trace(Thread& thread, std::span<const TraceEntry> trace, Object* first);
/// As `exception_trace`, from the value of its `_stackTrace`.
std::span<const TraceEntry> trace_in(Array* stored);

}  // namespace kiln::vm
