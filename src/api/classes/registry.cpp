#include "api/classes/registry.hpp"

#include <algorithm>

#include "api/classes/api_writer.hpp"
#include "api/classes/events.hpp"
#include "api/classes/host_api.hpp"
#include "api/classes/instances.hpp"
#include "api/matching.hpp"
#include "support/error.hpp"
#include "types/on_demand.hpp"

namespace kiln::api {
namespace {

using detail::ClassDescription;
using detail::Kind;
using detail::MemberDescription;
using Form = BoundMember::Form;

bool is_identifier(std::string_view name) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, [&](char c) {
        return is_digit(c) || c == '_' || (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    });
}

void check_type_name(std::string_view name) {
    for (size_t start = 0, dot = 0; dot != std::string_view::npos; start = dot + 1) {
        dot = name.find('.', start);
        if (!is_identifier(name.substr(start, dot - start)))
            fail("`{}` is not a name for a C# type, like Engine.Entity", name);
    }
    if (name == "Kiln.HostObject") fail("the name {} is taken", name);
}

/// The framework's assembly that has a type of this name, which must have the layout of the C++ one.
std::string_view assembly_of_existing(types::Loader& loader, const ClassDescription& description) {
    const auto [name_space, name] = split_type_name(description.name);
    for (const std::string_view home :
         {"System.Runtime", "System.Numerics.Vectors", "System.Runtime.Numerics", "System.Drawing.Primitives"}) {
        types::Assembly* assembly = loader.probe(home);
        vm::Type* type = assembly != nullptr ? assembly->find_type(name_space, name) : nullptr;
        if (type == nullptr) continue;
        if (!type->is_value_type() || type->is_primitive() ||
            cost_of(*description.type, type, Direction::to_script) >= no_match) {
            fail("{} cannot stand for {}{}", name_of(*description.type->identity), description.name,
                 type->is_value_type() ? explain_mismatch(*description.type, type) : ", which is a class");
        }
        return home;
    }
    fail("{} is not a type of the core class library, System.Numerics or System.Drawing", description.name);
}

bool has_object(const BoundType& owner, const detail::FunctionType& type) {
    return !type.parameters.empty() && type.parameters[0]->kind == Kind::pointer &&
           is_same_type(type.parameters[0]->identity, owner.type->identity);
}

void check_functions(const BoundType& owner, const MemberDescription& member) {
    const size_t objects = member.is_static || member.form == Form::constructor ? 0 : 1;
    for (const detail::HostFunction* function : {member.function, member.setter}) {
        if (function != nullptr && objects != 0 && !has_object(owner, *function->type))
            fail("{}.{} must take its object first", owner.name, member.name);
    }
    if (member.form == Form::event) {
        if (member.type == nullptr || member.type->kind != Kind::callable ||
            (objects != 0 && (!owner.is_class() || !has_object(owner, *member.type->function))))
            fail("the handlers of {}.{} must take the object that raises it first", owner.name, member.name);
    } else if (member.form == Form::field) {
        if (member.type == nullptr) fail("{}.{} has no type", owner.name, member.name);
    } else if (member.form != Form::constant) {
        if (member.function == nullptr) fail("{}.{} has no function", owner.name, member.name);
        const size_t count = member.function->type->parameters.size() - objects;
        if (!member.parameter_names.empty() && member.parameter_names.size() != count) {
            fail("{}.{} has {} parameters, but {} names for them", owner.name, member.name, count,
                 member.parameter_names.size());
        }
    }
    if (member.form == Form::constructor) {
        const detail::ValueType& result = *member.function->type->result;
        if (!is_same_type(result.identity, owner.type->identity) || result.kind == Kind::pointer || result.is_borrowed)
            fail("a constructor of {} must return a new object of it", owner.name);
    }
}

void check_member(const BoundType& owner, const MemberDescription& member) {
    if (owner.is_sealed) fail("{} cannot get more members, since a script has used it", owner.name);
    if (owner.form == BoundType::Form::existing ||
        (owner.form == BoundType::Form::enumeration) != (member.form == Form::constant))
        fail("{} cannot have a member of this kind: {}", owner.name, member.name);
    check_functions(owner, member);
    if (member.form == Form::constructor) return;
    if (!is_identifier(member.name)) fail("`{}` is not a name for a member of {}", member.name, owner.name);
    for (const BoundMember& other : owner.members) {
        if (other.name == member.name && (other.form != Form::method || member.form != Form::method))
            fail("{} has a member {} already", owner.name, member.name);
    }
}

HostFunctionPointer own(detail::HostFunction* function) {
    return function != nullptr ? HostFunctionPointer(function, function->destroy) : nullptr;
}

}  // namespace

std::vector<Accessor> BoundType::accessors() const {
    using Role = Accessor::Role;
    std::vector<Accessor> all;
    for (const BoundMember& member : members) {
        switch (member.form) {
        case BoundMember::Form::constructor:
        case BoundMember::Form::method: all.push_back({&member, Role::call}); break;
        case BoundMember::Form::field:
        case BoundMember::Form::property:
            if (is_real_field(member)) break;
            all.push_back({&member, Role::get});
            if (!member.is_read_only) all.push_back({&member, Role::set});
            break;
        case BoundMember::Form::event: all.insert(all.end(), {{&member, Role::add}, {&member, Role::remove}}); break;
        case BoundMember::Form::constant: break;
        }
    }
    return all;
}

bool is_same_type(const detail::Identity* first, const detail::Identity* second) {
    if (first == second) return true;
    if (first == nullptr || second == nullptr || first->module == second->module) return false;
    const std::string_view name = first->name;
    return first->module != nullptr && second->module != nullptr && name == second->name &&
           name.find("anonymous") == std::string_view::npos;
}

const BoundType* Registry::find_in_other_modules(const detail::Identity* identity) const {
    if (identity == nullptr) return nullptr;
    return by_host_name_.find(std::hash<std::string_view>()(identity->name),
                              [&](BoundType* type) { return is_same_type(type->type->identity, identity); });
}

void Registry::start() {
    if (host_object() != nullptr) return;
    types::Loader& loader = runtime_.loader();
    types::Assembly* assembly = loader.load_bytes(write_base_assembly());
    vm::Type* type = assembly->find_type("Kiln", "HostObject");
    if (type == nullptr) fail("cannot bind types: this runtime has loaded another assembly named {}", api_name);
    check_wrapper_layout(type);

    const std::lock_guard lock(mutex_);
    if (host_object() != nullptr) return;
    static_handlers_ = static_cast<vm::Object**>(loader.allocate(sizeof(void*)));
    runtime_.heap().add_roots(reinterpret_cast<void**>(static_handlers_), 1);
    types::supply_on_demand(*assembly, [this](std::string_view name_space, std::string_view name) {
        return find_by_name(name_space, name);
    });
    host_object_.store(type, std::memory_order_release);
}

void Registry::add(vm::Thread& thread, const ClassDescription& description) {
    const detail::Identity* identity = description.type->identity;
    check_type_name(description.name);
    const bool exists = description.form == BoundType::Form::existing;
    const std::string_view assembly = exists ? assembly_of_existing(thread.runtime.loader(), description) : "";
    start();

    const std::lock_guard lock(mutex_);
    const BoundType* base = description.base != nullptr ? find(description.base) : nullptr;
    if (description.base != nullptr && (base == nullptr || !base->is_class())) {
        fail("bind_class must bind {} before {}, which derives from it", name_of(*description.base), description.name);
    }
    if (const BoundType* known = find(identity)) {
        if (known->name == description.name && known->form == description.form && known->base == base) return;
        if (known->type->identity == identity) fail("{} is bound already, as {}", name_of(*identity), known->name);
    }
    if (!exists && by_name_.contains(description.name)) {
        fail("the name {} is bound already, to {}", description.name,
             name_of(*by_name_[description.name]->type->identity));
    }
    BoundType& type = types_.emplace_back(description, uint32_t(types_.size()), base);
    type.assembly = assembly;
    if (base != nullptr && type.from_base != nullptr) derived_.emplace(base, &type);
    if (!exists) by_name_[type.name] = &type;
    by_identity_.insert(arena_, hash_of(identity), &type);
    by_host_name_.insert(arena_, std::hash<std::string_view>()(identity->name), &type);
}

const BoundMember& Registry::add(const detail::Identity* identity, const MemberDescription& description) {
    const HostFunctionPointer function = own(description.function), setter = own(description.setter);
    const std::lock_guard lock(mutex_);
    const BoundType* found = find(identity);
    if (found == nullptr) fail("{} is not bound", name_of(*identity));
    BoundType& owner = types_[found->index];
    check_member(owner, description);
    BoundMember& member = owner.members.emplace_back(owner, description);
    member.function = function;
    member.setter = setter;
    if (member.form == Form::event)
        member.event_index = member.is_static ? static_event_count_++ : types_[owner.root->index].event_count++;
    return member;
}

const BoundType* Registry::find(vm::Type* managed) const {
    const std::optional<uint32_t> index =
        managed->is_defined() ? index_of_part(managed->assembly()->name()) : std::nullopt;
    if (!index) return nullptr;
    const std::lock_guard lock(mutex_);
    return *index < types_.size() && types_[*index].is_sealed ? &types_[*index] : nullptr;
}

vm::Type* Registry::find_by_name(std::string_view name_space, std::string_view name) {
    std::unique_lock lock(mutex_);
    const auto found = by_name_.find(name_space.empty() ? std::string(name) : fmt::format("{}.{}", name_space, name));
    if (found == by_name_.end()) return nullptr;
    const BoundType& type = *found->second;
    lock.unlock();
    try {
        return managed_type(type);
    } catch (const UnboundType& error) {
        throw types::TypeLoadError(error.what());
    }
}

vm::Type* Registry::managed_type(const BoundType& type) {
    if (vm::Type* known = type.managed.load(std::memory_order_acquire)) return known;
    std::unique_lock lock(mutex_);
    std::vector<uint8_t> image = write_part(*this, type);
    types_[type.index].is_sealed = true;
    lock.unlock();
    const auto [name_space, name] = split_type_name(type.name);
    vm::Type* made = runtime_.loader().load_bytes(std::move(image))->get_type(name_space, name);
    type.managed.store(made, std::memory_order_release);
    return made;
}

const BoundType& Registry::dynamic_class(const BoundType& declared, std::byte* address) const {
    const BoundType* found = &declared;
    if (!found->is_polymorphic) return *found;
    const std::lock_guard lock(mutex_);
    for (auto next = derived_.lower_bound(found); next != derived_.end() && next->first == found;) {
        // A cast may also lead to another part of the object, which has a base of its own.
        if (next->second->from_base(address + found->offset) == address + next->second->offset) {
            found = next->second;
            next = derived_.lower_bound(found);
        } else {
            ++next;
        }
    }
    return *found;
}

const detail::Binding& Registry::invocation_of(vm::Thread& thread, const BoundMember& event, vm::Type* delegate) {
    if (const detail::Binding* known = event.invocation.load(std::memory_order_acquire)) return *known;
    auto made =
        std::make_unique<detail::Binding>(thread, std::vector{delegate->get_method("Invoke")}, *event.type->function);
    const std::lock_guard lock(mutex_);
    event.invocation.store(invocations_.emplace_back(std::move(made)).get(), std::memory_order_release);
    return *invocations_.back();
}

std::vector<uint8_t> Registry::reference_assembly() const {
    const std::lock_guard lock(mutex_);
    std::vector<const BoundType*> types;
    for (const auto& [name, type] : by_name_) types.push_back(type);
    return types.empty() ? std::vector<uint8_t>() : write_reference_assembly(*this, types);
}

BoundType::BoundType(const ClassDescription& description, uint32_t position, const BoundType* parent)
    : form(description.form),
      name(description.name),
      type(description.type),
      index(position),
      base(parent),
      root(parent != nullptr ? parent->root : this),
      offset(parent != nullptr ? parent->offset - description.base_offset : 0),
      is_polymorphic(description.is_polymorphic),
      starts_with_vtable(description.starts_with_vtable),
      from_base(description.from_base),
      copy(description.copy),
      destroy(description.destroy),
      is_signed(description.is_signed),
      is_flags(description.is_flags) {}

BoundMember::BoundMember(const BoundType& of, const MemberDescription& description)
    : owner(&of),
      form(description.form),
      name(form == Form::constructor ? ".ctor" : description.name),
      is_static(description.is_static && form != Form::constructor),
      parameter_names(description.parameter_names.begin(), description.parameter_names.end()),
      type(description.type),
      offset(description.offset),
      is_read_only(form == Form::property ? description.setter == nullptr : description.is_read_only),
      value(description.value) {}

bool is_host_api(std::string_view assembly_name) {
    return assembly_name == api_name || assembly_name.starts_with("HostApi.");
}

std::vector<uint8_t> host_api_image(vm::Runtime& runtime) { return runtime.part<Registry>().reference_assembly(); }

}  // namespace kiln::api

namespace kiln::detail {

void add_class(RuntimeState& state, const ClassDescription& description) {
    api::inside(state, [&](vm::Thread& thread) { thread.runtime.part<api::Registry>().add(thread, description); });
}

EventSource* add_member(RuntimeState& state, const Identity* owner, const MemberDescription& description) {
    const api::BoundMember& member = state.runtime().part<api::Registry>().add(owner, description);
    return member.form == MemberDescription::Form::event ? new EventSource{state.shared_from_this(), &member} : nullptr;
}

}  // namespace kiln::detail
