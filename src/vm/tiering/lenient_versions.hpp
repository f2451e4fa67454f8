#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// On `dotnet`, ReadyToRun code binds each reference only when it is reached, so it may rely on a missing assembly
/// never being needed. A call to such a method runs a *lenient version* of it, in which only the instructions that need
/// the assembly throw. The method itself stays unprepared, so that it can be tried again after one of them has.
class LenientVersions : public Part {
public:
    explicit LenientVersions(Runtime& /*runtime*/) {}

    static bool may_have_one(Method* method);
    static bool is_one(Method* method);

    /// Runs the class constructor, if calling the method itself would. Returns `version`.
    static Method* enter(Thread& thread, Method* version);

    /// Null if the method has none, or should be tried again.
    Method* find(Method* method);
    /// For a method whose import has just failed for a missing assembly.
    Method* add(Method* method);
    void note_missing_assembly_thrown() { ++failures_; }

private:
    std::atomic<uint64_t> failures_{0};
    std::mutex mutex_;
    std::unordered_map<Method*, uint64_t> failures_when_tried_;
};

}  // namespace kiln::vm
