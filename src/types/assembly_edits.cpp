// Keeps an assembly's loaded types and members in step with edits to its metadata.

#include <mutex>
#include <unordered_map>
#include <vector>

#include "types/loader_state.hpp"

namespace kiln::types {

struct Assembly::Edits {
    std::unique_ptr<Image> image;
    std::mutex mutex;
    std::unordered_map<uint32_t, std::atomic<void*>> cells;
};

namespace {

/// What every owner has interned of this assembly.
template <class T>
std::vector<T*> interned(Assembly& assembly, InternTable<T> Owner::*table) {
    std::vector<T*> found;
    const auto search = [&](Owner& owner) {
        (owner.*table).for_each([&](T* item) {
            if (item->assembly() == &assembly && item->token()) found.push_back(item);
        });
    };
    search(assembly.loader().owners().permanent());
    assembly.loader().owners().for_each(search);
    return found;
}

}  // namespace

void allow_all_edits(Loader& loader) { loader.state().allows_all_edits = true; }

bool allows_all_edits(const Loader& loader) { return loader.state().allows_all_edits; }

std::atomic<void*>& Assembly::edited_cell(Token row) const {
    const std::lock_guard lock(edits_->mutex);
    return edits_->cells[row.value];
}

void Assembly::begin_edit() {
    if (edits_) return;
    auto edits = std::make_shared<Edits>();
    edits->image = original_image_->editable_copy(loader_.options().memory);
    edits_ = std::move(edits);
    image_ = edits_->image.get();
}

std::vector<Type*> Assembly::loaded_types() {
    std::vector<Type*> types = interned(*this, &Owner::types);
    std::erase_if(types, [](const Type* type) { return !type->is_defined(); });
    for (const Token token : image_->rows(Table::type_def)) {
        if (void* loaded = type_defs_[token].load(std::memory_order_acquire))
            types.push_back(static_cast<Type*>(loaded));
    }
    return types;
}

std::vector<Method*> Assembly::loaded_methods() { return interned(*this, &Owner::methods); }

void Assembly::end_edit(bool declarations_changed) {
    const auto update = [](auto& flags, uint32_t value) {
        if (flags != value) flags = static_cast<std::remove_reference_t<decltype(flags)>>(value);
    };
    if (declarations_changed) names_.store(nullptr, std::memory_order_release);
    for (Type* type : loaded_types()) {
        update(type->flags_, image_->type_def(type->token()).flags());
        type->class_constructor_.store(Type::unknown_token, std::memory_order_relaxed);
    }
    for (Method* method : loaded_methods()) {
        update(method->flags_, image_->method_def(method->token()).flags());
        update(method->impl_flags_, image_->method_def(method->token()).impl_flags());
        method->locals_.store(nullptr, std::memory_order_release);
    }
    for (Field* field : interned(*this, &Owner::fields)) update(field->flags_, image_->field(field->token()).flags());
}

}  // namespace kiln::types
