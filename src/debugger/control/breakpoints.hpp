#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "debugger/expressions/syntax.hpp"
#include "debugger/stacks/frames.hpp"

namespace kiln::debugger {

/// What the client asks of a breakpoint. Lines and columns count from 1, and 0 is no column.
struct BreakpointRequest {
    uint32_t line = 0, column = 0;
    std::string condition, hit_condition, log_message;
};

struct Breakpoint {
    /// Counts a hit, and says whether the hit condition holds.
    bool count_hit();

    int id = 0;
    std::string path;  ///< as the client spells it
    BreakpointRequest request;
    std::optional<Syntax> condition;
    std::string problem;  ///< why it can never be hit, if it is malformed
    std::string hit_operator;
    uint64_t hit_count = 0;
    std::atomic<uint64_t> hits{0};
};

/// What to tell the client about a breakpoint.
struct BreakpointState {
    int id;
    std::optional<SourceSpan> place;  ///< none while it is not bound to code
    std::string message;
};

/// The breakpoints on lines, and the code that they are bound to. Thread-safe; the caller must be inside the runtime,
/// and no function reaches a safepoint.
class Breakpoints {
public:
    explicit Breakpoints(vm::Runtime& runtime) : runtime_(runtime) {}

    /// Replaces those of one file.
    std::vector<BreakpointState> set(const std::string& path, const std::vector<BreakpointRequest>& requests);
    void clear();

    /// Whether the assembly has been searched for their lines.
    bool knows(types::Assembly* assembly);
    /// Binds them all again, to the code that is loaded now. Returns those that have moved.
    std::vector<BreakpointState> rebind();

    bool has_any_in(Method* method);
    std::vector<std::shared_ptr<Breakpoint>> at(Method* method, uint32_t il_offset);

    /// The client's name for a path in a PDB, if a breakpoint has shown that to differ.
    std::string client_path(const std::string& document);

private:
    /// An assembly, a MethodDef token and a CIL offset.
    using Site = std::tuple<const types::Assembly*, uint32_t, uint32_t>;

    struct Entry {
        std::shared_ptr<Breakpoint> breakpoint;
        std::optional<SourceSpan> place;
        BreakpointState state() const;
    };

    std::vector<BreakpointState> bind_all();
    void bind_in(types::Assembly& assembly);
    void forget_when_freed(types::Assembly& assembly);

    vm::Runtime& runtime_;
    std::mutex mutex_;  ///< Guards what follows.
    int last_id_ = 0;
    std::vector<Entry> entries_;
    std::multimap<Site, std::shared_ptr<Breakpoint>> sites_;
    std::set<const types::Assembly*> searched_;
    std::map<std::string, std::string> client_paths_;
};

}  // namespace kiln::debugger
