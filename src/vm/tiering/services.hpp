#pragma once

#include <unordered_set>

#include "importer/environment.hpp"
#include "ir/execution.hpp"
#include "vm/runtime.hpp"

// The runtime helpers that generated code calls.

namespace kiln::vm {

struct Native;

ir::Services make_services(gc::Heap& heap);
Native helper_function(importer::Helper helper);
const void* helper_address(importer::Helper helper);

/// Records which lookup-table keys are methods; the others are types. Thread-safe.
class DispatchKeys {
public:
    void add(const Method* method);
    /// What `ir::Op::lookup` gives; 0 for a method that the type does not implement.
    uintptr_t resolve(Type* type, void* key);
    bool contains(const void* key);

private:
    std::mutex mutex_;
    std::unordered_set<const void*> methods_;
};

}  // namespace kiln::vm
