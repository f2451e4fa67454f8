#include "vm/objects/objects.hpp"

#include <unordered_map>

#include "gc/handles.hpp"
#include "support/unicode.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/service.hpp"
#include "vm/threads/thread.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::vm {

/// The objects that live as long as the runtime: literals, types and whatever else code refers to by address.
/// They never move.
class Immortals {
public:
    explicit Immortals(Runtime& runtime) : runtime_(runtime), charge_(&runtime.memory(), MemoryKind::handles) {}

    void keep(Object* object) {
        std::lock_guard lock(mutex_);
        keep_locked(object);
    }

    String* find(std::u16string_view text, bool may_be_temporary = false) {
        std::lock_guard lock(mutex_);
        if (const auto found = strings_.find(text); found != strings_.end()) return found->second;
        const auto found = may_be_temporary ? temporary_.find(text) : temporary_.end();
        return found != temporary_.end() ? found->second.string : nullptr;
    }

    /// Interns a string only for as long as `owner` lives.
    String* intern_for(Owner& owner, String* string) {
        std::lock_guard lock(mutex_);
        if (const auto found = strings_.find(string->view()); found != strings_.end()) return found->second;
        gc::HandleTable& handles = runtime_.heap().handles();
        auto found = temporary_.find(string->view());
        if (found == temporary_.end()) {
            const Temporary made{string, handles.create(gc::HandleKind::pinned, string)};
            found = temporary_.emplace(string->view(), made).first;
        }
        Temporary& entry = found->second;
        ++entry.uses;
        owner.on_free([this, &entry] {
            std::lock_guard guard(mutex_);
            if (--entry.uses != 0) return;
            runtime_.heap().handles().destroy(entry.handle);
            temporary_.erase(entry.string->view());
        });
        return entry.string;
    }

    String* intern(String* string) {
        std::lock_guard lock(mutex_);
        if (const auto found = temporary_.find(string->view()); found != temporary_.end())
            string = found->second.string;
        auto [entry, added] = strings_.try_emplace(string->view(), string);
        if (added) {
            keep_locked(string);
            charge_.add(bytes_per_interned_string);
        }
        return entry->second;
    }

private:
    struct Temporary {
        String* string;
        gc::Handle handle;
        size_t uses = 0;
    };

    static constexpr size_t chunk_size = 128;
    static constexpr size_t bytes_per_interned_string = 64;

    void keep_locked(Object* object) {
        if (free_.empty()) {
            free_ = {static_cast<void**>(runtime_.loader().allocate(chunk_size * sizeof(void*))), chunk_size};
            runtime_.heap().add_roots(free_.data(), chunk_size);
        }
        runtime_.heap().pin(object);
        free_[0] = object;
        free_ = free_.subspan(1);
    }

    Runtime& runtime_;
    std::mutex mutex_;
    std::span<void*> free_;
    std::unordered_map<std::u16string_view, String*> strings_;
    std::unordered_map<std::u16string_view, Temporary> temporary_;  ///< the literals of collectible code
    MemoryCharge charge_;
};

namespace {

template <class T>
T* allocate(Thread& thread, Type* type, uint32_t length) {
    Object* object = thread.allocate(type->complete(), length);
    if (object == nullptr) raise_out_of_memory(thread);
    return static_cast<T*>(object);
}

uint32_t checked_length(Thread& thread, int64_t length) {
    if (length < 0 || length > INT32_MAX) raise(thread, "System.OverflowException");
    if (length > Array::max_length) {
        raise(thread, "System.OutOfMemoryException", "Array dimensions exceeded supported range.");
    }
    return static_cast<uint32_t>(length);
}

}  // namespace

Object* new_object(Thread& thread, Type* type) { return allocate<Object>(thread, type, 0); }

Array* new_vector(Thread& thread, Type* element, int64_t length) {
    return allocate<Array>(thread, thread.runtime.loader().vector_of(element), checked_length(thread, length));
}

Array* new_array(Thread& thread, Type* array_type, std::span<const int32_t> lengths,
                 std::span<const int32_t> lower_bounds) {
    bool starts_at_zero = lower_bounds.empty() || lower_bounds[0] == 0;
    if (lengths.size() == 1 && starts_at_zero) return new_vector(thread, array_type->element(), lengths[0]);
    uint64_t total = 1;
    for (size_t i = 0; i < lengths.size(); ++i) {
        total = std::min<uint64_t>(total * checked_length(thread, lengths[i]), UINT32_MAX);
        if (!lower_bounds.empty() && int64_t{lower_bounds[i]} + lengths[i] - 1 > INT32_MAX) {
            raise(thread, "System.ArgumentOutOfRangeException",
                  "Higher indices will exceed Int32.MaxValue because of large lower bound and/or length.");
        }
    }
    auto* array = allocate<Array>(thread, array_type, checked_length(thread, std::min<int64_t>(total, INT32_MAX)));
    std::copy(lengths.begin(), lengths.end(), array->lengths());
    std::copy(lower_bounds.begin(), lower_bounds.end(), array->lower_bounds(array_type->rank()));
    return array;
}

std::byte* elements_of(Array* array) { return &array->at<std::byte>(array->type->shape().elements_offset); }

String* new_string(Thread& thread, size_t length) {
    if (length > String::max_length) raise_out_of_memory(thread);
    return allocate<String>(thread, thread.runtime.loader().known(Known::string), static_cast<uint32_t>(length));
}

String* new_string(Thread& thread, std::u16string_view text) {
    String* string = new_string(thread, text.size());
    text.copy(string->chars(), text.size());
    return string;
}

String* new_string(Thread& thread, std::string_view utf8) { return new_string(thread, unicode::to_utf16(utf8)); }

std::string to_utf8(String* string) { return string != nullptr ? unicode::to_utf8(string->view()) : std::string(); }

String* intern(Thread& thread, String* string, bool add) {
    Immortals& immortals = thread.runtime.immortals();
    return add ? immortals.intern(string) : immortals.find(string->view(), true);
}

String* string_literal(Thread& thread, std::u16string_view text) {
    Immortals& immortals = thread.runtime.immortals();
    String* known = immortals.find(text);
    return known != nullptr ? known : immortals.intern(new_string(thread, text));
}

String* literal_of(Thread& thread, Owner& owner, std::u16string_view text) {
    if (!owner.is_collectible()) return string_literal(thread, text);
    Immortals& immortals = thread.runtime.immortals();
    String* known = immortals.find(text, true);
    return immortals.intern_for(owner, known != nullptr ? known : new_string(thread, text));
}

Object* box(Thread& thread, Type* type, const void* value) {
    if (!type->is_value_type()) return load_unaligned<Object*>(value);
    if (type->is_nullable()) {
        if (!*static_cast<const bool*>(value)) return nullptr;
        Field* held = type->instance_fields()[1];
        return box(thread, held->type(), static_cast<const std::byte*>(value) + held->offset());
    }
    Object* object = new_object(thread, type);
    copy_value(thread, type, object->data(), value);
    return object;
}

void store_reference(Thread& thread, void* address, Object* value) {
    __atomic_store_n(static_cast<Object**>(address), value, __ATOMIC_RELEASE);
    thread.runtime.heap().cards().record_store(address);
}

void copy_value(Thread& thread, Type* type, void* to, const void* from) {
    if (type->contains_references()) return move_references(thread, to, from, type->size());
    std::memmove(to, from, type->size());
}

void move_references(Thread& thread, void* to, const void* from, size_t size) {
    std::atomic_thread_fence(std::memory_order_release);  // these stores may publish objects
    // Copies two aligned words at a time; neither word is ever torn.
    using Pair = uint64_t __attribute__((vector_size(16), aligned(8)));
    auto* target = static_cast<volatile uint64_t*>(to);
    const auto* source = static_cast<const volatile uint64_t*>(from);
    auto move_pair = [&](size_t i) {
        *reinterpret_cast<volatile Pair*>(target + i) = *reinterpret_cast<const volatile Pair*>(source + i);
    };
    size_t count = size / 8;
    if (reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) >= size) {
        for (size_t i = 0; i + 1 < count; i += 2) move_pair(i);
        if (count % 2 != 0) target[count - 1] = source[count - 1];
    } else {
        for (size_t i = count; i >= 2; i -= 2) move_pair(i - 2);
        if (count % 2 != 0) target[0] = source[0];
    }
    thread.runtime.heap().cards().record_stores(to, size);
}

void keep_forever(Thread& thread, Object* object) { thread.runtime.immortals().keep(object); }

Object* runtime_type(Thread& thread, Type* type) {
    std::atomic_ref<void*> slot(type->runtime_type_slot());
    void* known = slot.load(std::memory_order_acquire);
    if (known != nullptr) return static_cast<Object*>(known);
    uintptr_t handle = type->handle();
    auto* made = allocate<types::RuntimeType>(thread, thread.runtime.loader().known(Known::runtime_type), 0);
    made->handle = handle;
    store_reference(thread, &made->keep_alive, keeper_of(thread, owner_of(type)));
    keep_with(thread, owner_of(type), made);
    return slot.compare_exchange_strong(known, made, std::memory_order_acq_rel) ? made : static_cast<Object*>(known);
}

Object* method_info(Thread& thread, Method* method) {
    Object* info = new_object(thread, corelib_type(thread.runtime, CoreType::method_stub));
    field_of<Method*>(info, CoreField::method_stub_handle) = method;
    if (Object* keeper = keeper_of(thread, owner_of(method)))
        store_reference(thread, &field_of<Object*>(info, CoreField::method_stub_keep_alive), keeper);
    return info;
}

Object* field_info(Thread& thread, Field* field) {
    Object* info = new_object(thread, corelib_type(thread.runtime, CoreType::field_stub));
    field_of<Field*>(info, CoreField::field_stub_handle) = field;
    if (Object* keeper = keeper_of(thread, owner_of(field)))
        store_reference(thread, &field_of<Object*>(info, CoreField::field_stub_keep_alive), keeper);
    return info;
}

template class Service<Immortals>;

}  // namespace kiln::vm
