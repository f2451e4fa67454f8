#include "api/attachments.hpp"

#include "gc/heap.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::api {

void Attachments::attach(vm::Thread& thread, vm::Object* object, std::shared_ptr<void> value) {
    gc::HandleTable& handles = thread.runtime.heap().handles();
    std::vector<std::shared_ptr<void>> dead;
    {
        const std::lock_guard lock(mutex_);
        entries_.push_back({handles.create(gc::HandleKind::weak_long, object), std::move(value)});
        if (entries_.size() < next_sweep_at_) return;
        std::erase_if(entries_, [&](Entry& entry) {
            if (handles.get(entry.object) != nullptr) return false;
            handles.destroy(entry.object);
            dead.push_back(std::move(entry.value));
            return true;
        });
        next_sweep_at_ = entries_.size() * 3 / 2;
    }
    const vm::Blocking blocking(thread);  // the destructors are the host's code
    dead.clear();
}

std::shared_ptr<void> Attachments::find(vm::Object* object) {
    gc::HandleTable& handles = vm::current_thread().runtime.heap().handles();
    const std::lock_guard lock(mutex_);
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
        if (handles.get(entry->object) == object) return entry->value;
    }
    return nullptr;
}

}  // namespace kiln::api
