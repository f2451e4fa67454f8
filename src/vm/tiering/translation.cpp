#include "vm/tiering/translation.hpp"

namespace kiln::vm {

void Translation::chunk_added(const void* start, size_t size) {
    chunks_.emplace_back(reinterpret_cast<uintptr_t>(start), size);
}

// Not sanitized, because the words are a stack's.
[[gnu::no_sanitize("address", "thread")]] bool Translation::is_pointed_to(std::span<const uintptr_t> words) const {
    for (const LoopEntry* loop = loops.loop_entries; loop != nullptr; loop = loop->next) {
        if (loop->progress == Progress::queued) return true;
    }
    for (const uintptr_t word : words) {
        if (word - reinterpret_cast<uintptr_t>(this) < sizeof(Translation)) return true;
        for (const auto& [start, size] : chunks_) {
            if (word - start < size) return true;
        }
    }
    return false;
}

Method* editable_source(Method* method) {
    if (!method->assembly()->is_editable()) return nullptr;
    const bool is_stub = method->kind() == types::MethodKind::stub;
    if (is_filter(method) || (is_stub && method->stub_kind() == stub_kind::own_cil)) {
        Method* target = method->target();
        return target->token() ? target : editable_source(target);
    }
    return method->has_body() && !method->is_synchronized() ? method : nullptr;
}

}  // namespace kiln::vm
