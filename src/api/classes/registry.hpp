#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "api/calls.hpp"
#include "api/host_functions.hpp"
#include "support/arena.hpp"
#include "types/intern_table.hpp"

// What the host has bound: its classes, structs and enums, and their members.

namespace kiln::api {

struct BoundType;

struct BoundMember {
    using Form = detail::MemberDescription::Form;

    BoundMember(const BoundType& of, const detail::MemberDescription& description);

    const BoundType* owner;
    Form form;
    std::string name;
    bool is_static;
    HostFunctionPointer function;
    HostFunctionPointer setter;
    std::vector<std::string> parameter_names;
    const detail::ValueType* type;
    uintptr_t offset;
    bool is_read_only;
    uint64_t value;

    uint32_t event_index = 0;  ///< In the array of an object's handlers, or of the static ones.
    /// The call of the event's delegate, which the registry makes when it is first raised.
    mutable std::atomic<const detail::Binding*> invocation{nullptr};
};

/// As for `typeid`, types that two libraries of the host call by one name are the same, unless that is a private name.
bool is_same_type(const detail::Identity* first, const detail::Identity* second);

/// One C# method of a bound type.
struct Accessor {
    enum class Role : uint8_t { call, get, set, add, remove };

    const BoundMember* member;
    Role role;
};

struct BoundType {
    using Form = detail::ClassDescription::Form;

    BoundType(const detail::ClassDescription& description, uint32_t position, const BoundType* parent);

    bool is_class() const { return form == Form::reference; }
    bool derives_from(const BoundType* other) const {
        const BoundType* level = this;
        while (level != nullptr && level != other) level = level->base;
        return level != nullptr;
    }
    /// In the order of their rows in the type's assembly.
    std::vector<Accessor> accessors() const;

    Form form;
    std::string name;
    const detail::ValueType* type;
    uint32_t index;

    // An object is known by the address of its part that is of the root class.
    const BoundType* base;
    const BoundType* root;
    ptrdiff_t offset;  ///< From that address to the object as this class.
    bool is_polymorphic;
    bool starts_with_vtable;
    void* (*from_base)(void*);
    void* (*copy)(const void*);
    void (*destroy)(void*);

    bool is_signed;
    bool is_flags;
    std::string_view assembly;  ///< Of an existing type.

    std::deque<BoundMember> members;  ///< They stay as they are once the type is sealed.
    bool is_sealed = false;
    uint32_t event_count = 0;  ///< In the whole hierarchy, for a root.
    mutable std::atomic<vm::Type*> managed{nullptr};
};

/// The instance fields of a struct are real ones. Any other field is a property in C#.
inline bool is_real_field(const BoundMember& member) {
    return member.form == BoundMember::Form::field && !member.is_static && !member.owner->is_class();
}

/// Scripts know every bound type as a member of one assembly, HostApi. At run time that holds only `Kiln.HostObject`,
/// and each bound type gets an assembly of its own when it is first used, so that types can be bound at any time.
/// Thread-safe.
class Registry final : public vm::Part {
public:
    explicit Registry(vm::Runtime& runtime) : runtime_(runtime) {}

    static Registry& current() { return vm::current_thread().runtime.part<Registry>(); }

    void add(vm::Thread& thread, const detail::ClassDescription& description);
    const BoundMember& add(const detail::Identity* owner, const detail::MemberDescription& description);

    /// Takes no lock.
    const BoundType* find(const detail::Identity* identity) const {
        const BoundType* own = find_exactly(identity);
        return own != nullptr ? own : find_in_other_modules(identity);
    }
    /// Null unless kiln made this very type.
    const BoundType* find(vm::Type* managed) const;

    /// Seals the type.
    vm::Type* managed_type(const BoundType& type);
    /// `Kiln.HostObject`; null until something is bound.
    vm::Type* host_object() const { return host_object_.load(std::memory_order_acquire); }

    /// The most derived bound class of the object whose root part is at `address`.
    const BoundType& dynamic_class(const BoundType& declared, std::byte* address) const;

    /// A root: the array of the static events' handlers.
    vm::Object*& static_handlers() const { return *static_handlers_; }
    const detail::Binding& invocation_of(vm::Thread& thread, const BoundMember& event, vm::Type* delegate);

    /// Empty if nothing is bound.
    std::vector<uint8_t> reference_assembly() const;

private:
    static uint64_t hash_of(const detail::Identity* identity) {
        return reinterpret_cast<uintptr_t>(identity) * 0x9E3779B97F4A7C15 >> 32;
    }
    const BoundType* find_exactly(const detail::Identity* identity) const {
        return by_identity_.find(hash_of(identity), [&](BoundType* type) { return type->type->identity == identity; });
    }
    const BoundType* find_in_other_modules(const detail::Identity* identity) const;
    void start();
    vm::Type* find_by_name(std::string_view name_space, std::string_view name);

    vm::Runtime& runtime_;
    std::atomic<vm::Type*> host_object_{nullptr};
    vm::Object** static_handlers_ = nullptr;
    types::InternTable<BoundType> by_identity_;
    types::InternTable<BoundType> by_host_name_;

    mutable std::mutex mutex_;
    Arena arena_;
    std::deque<BoundType> types_;
    std::map<std::string, BoundType*> by_name_;
    std::multimap<const BoundType*, const BoundType*> derived_;
    uint32_t static_event_count_ = 0;
    std::vector<std::unique_ptr<detail::Binding>> invocations_;
};

}  // namespace kiln::api
