#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "gc/handles.hpp"
#include "vm/runtime.hpp"

namespace kiln::api {

/// C++ values that live as long as a managed object does: a delegate's closure, an exception's original.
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
