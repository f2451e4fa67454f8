#include "c_runtime/handles.hpp"

#include <map>

namespace kiln::c {
namespace {

using detail::Reflection;

template <class Handle>
class Table {
public:
    using Key = std::pair<const void*, uint32_t>;

    template <class Wrapped>
    Handle* intern(Key key, const Wrapped& wrapped) {
        std::unique_lock lock(mutex_);
        if (const auto found = handles_.find(key); found != handles_.end()) return found->second.get();
        lock.unlock();  // making a handle enters the runtime
        auto made = std::make_unique<Handle>(wrapped);
        lock.lock();
        return handles_.try_emplace(key, std::move(made)).first->second.get();
    }

private:
    std::mutex mutex_;
    std::map<Key, std::unique_ptr<Handle>> handles_;
};

struct Tables final : vm::Part {
    explicit Tables(vm::Runtime&) {}

    Table<kiln_assembly> assemblies;
    Table<kiln_type> types;
    Table<kiln_field> fields;
    Table<kiln_method> methods;
};

Tables& tables_of(const detail::RuntimeState& state) { return state.runtime().part<Tables>(); }

template <class Member>
kiln_field* intern_field(const Member& member) {
    const Table<kiln_field>::Key key{Reflection::unwrap(member.declaring_type()), Reflection::token_of(member)};
    return tables_of(Reflection::state_of(member)).fields.intern(key, member);
}

uint32_t when(bool condition, uint32_t flag) { return condition ? flag : 0; }

template <class Member>
uint32_t access_flags(const Member& member) {
    return when(member.is_public(), KILN_IS_PUBLIC) | when(member.is_static(), KILN_IS_STATIC);
}

}  // namespace

kiln_assembly* intern(const Assembly& assembly) {
    using detail::Access;
    return tables_of(Access::state_of(assembly)).assemblies.intern({Access::unwrap(assembly), 0}, assembly);
}

kiln_type* intern(const Type& type) {
    return tables_of(Reflection::state_of(type)).types.intern({Reflection::unwrap(type), 0}, type);
}

kiln_field* intern(const Field& field) { return intern_field(field); }
kiln_field* intern(const Property& property) { return intern_field(property); }

kiln_method* intern(const Method& method) {
    return tables_of(Reflection::state_of(method)).methods.intern({Reflection::unwrap(method), 0}, method);
}

std::vector<std::string> strings_at(const char* const* list) {
    std::vector<std::string> strings;
    while (list != nullptr && *list != nullptr) strings.emplace_back(*list++);
    return strings;
}

std::vector<std::pair<std::string, std::string>> pairs_at(const char* const* list, const char* name) {
    std::vector<std::pair<std::string, std::string>> pairs;
    for (; list != nullptr && list[0] != nullptr; list += 2) {
        if (list[1] == nullptr) fail("`{}` has nothing after {}", name, list[0]);
        pairs.emplace_back(list[0], list[1]);
    }
    return pairs;
}

}  // namespace kiln::c

using kiln::c::access_flags;
using kiln::c::when;

kiln_method::kiln_method(kiln::Method of)
    : method(std::move(of)),
      name(method.name()),
      flags(access_flags(method) | when(method.is_generic(), KILN_IS_GENERIC) |
            when(method.is_constructor(), KILN_IS_CONSTRUCTOR)) {}

kiln_field::kiln_field(const kiln::Field& of)
    : member(of),
      name(of.name()),
      flags(access_flags(of) | KILN_IS_READABLE | when(of.can_write(), KILN_IS_WRITABLE) |
            when(of.is_constant(), KILN_IS_CONSTANT)) {}

kiln_field::kiln_field(const kiln::Property& of)
    : member(of),
      name(of.name()),
      flags(access_flags(of) | KILN_IS_PROPERTY | when(of.can_read(), KILN_IS_READABLE) |
            when(of.can_write(), KILN_IS_WRITABLE)) {}

kiln_type::kiln_type(kiln::Type of)
    : type(std::move(of)),
      name(type.name()),
      flags(when(type.is_public(), KILN_IS_PUBLIC) | when(type.is_generic(), KILN_IS_GENERIC) |
            when(type.is_abstract(), KILN_IS_ABSTRACT) | when(type.is_interface(), KILN_IS_INTERFACE) |
            when(type.is_value_type(), KILN_IS_VALUE_TYPE) | when(type.is_enum(), KILN_IS_ENUM) |
            when(type.is_array(), KILN_IS_ARRAY) | when(type.is_nullable(), KILN_IS_NULLABLE)),
      kind(static_cast<kiln_kind>(type.kind())) {}
