#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "gc/handles.hpp"
#include "vm/runtime.hpp"

namespace kiln::api {

/// Ties C++ values to the lifetime of a managed object: a delegate's closure, or the C++ exception behind a managed
/// one.
class Attachments final : public vm::Part {
public:
    explicit Attachments(vm::Runtime&) {}

    /// Now and then also destroys the values whose objects have been collected.
    void attach(vm::Thread& thread, vm::Object* object, std::shared_ptr<void> value);

    /// Null if the object has none.
    std::shared_ptr<void> find(vm::Object* object);

private:
    struct Entry {
        gc::Handle object;
        std::shared_ptr<void> value;
    };

    std::mutex mutex_;
    std::vector<Entry> entries_;
    size_t next_sweep_at_ = 0;
};

}  // namespace kiln::api
