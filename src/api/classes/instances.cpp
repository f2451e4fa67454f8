#include "api/classes/instances.hpp"

#include "api/classes/instance_table.hpp"
#include "api/matching.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::api {
namespace {

using detail::Holder;
using detail::Kind;
using detail::ValueType;

InstanceTable& table_of(vm::Thread& thread) { return thread.runtime.part<InstanceTable>(); }

std::byte* root_of(const BoundType& type, const void* object) {
    return static_cast<std::byte*>(const_cast<void*>(object)) - type.offset;
}

/// The object that `in` holds or points to.
const void* object_in(const ValueType& native, const void* in) {
    if (native.kind == Kind::shared) return native.ownership->target(static_cast<const detail::Items*>(in)->data);
    return native.kind == Kind::structure || native.is_borrowed ? in : *static_cast<void* const*>(in);
}

/// Takes over the ownership that `in` offers, if any. A struct is copied first.
InstanceTable::Arrival claim(const BoundType& type, const ValueType& native, const void* in) {
    const void* object = object_in(native, in);
    if (native.kind == Kind::pointer || native.is_borrowed) return {type, root_of(type, object)};
    if (native.kind == Kind::shared) {
        const Holder holder = native.ownership->share(static_cast<const detail::Items*>(in)->data);
        if (holder.handle == nullptr) throw std::bad_alloc();
        return {type, root_of(type, object), holder};
    }
    if (native.kind == Kind::structure) {
        void* copy = type.copy(object);
        if (copy == nullptr) throw std::bad_alloc();
        return {type, root_of(type, copy), {copy, type.destroy}, true};
    }
    const Holder holder{std::exchange(*static_cast<void**>(const_cast<void*>(in)), nullptr), native.ownership->destroy};
    return {type, root_of(type, object), holder, native.kind == Kind::instance};
}

[[gnu::noinline]] Wrapper* wrap_slowly(vm::Thread& thread, const BoundType& declared, const ValueType& native,
                                       const void* in, Wrapper* origin) {
    Registry& registry = thread.runtime.part<Registry>();
    const BoundType& type = registry.dynamic_class(declared, root_of(declared, object_in(native, in)));
    vm::Type* managed = registry.managed_type(type);
    auto* blank = static_cast<Wrapper*>(vm::new_object(thread, managed));
    const InstanceTable::Arrival claimed = claim(declared, native, in);
    Wrapper* wrapper = table_of(thread).add(
        thread, {type, claimed.address, claimed.holder, claimed.is_new, false, origin}, blank, managed);
    if (!wrapper->bound.load()->derives_from(&declared))
        fail("C# constructed this object as a {}, so it cannot be passed as {}", wrapper->bound.load()->name,
             declared.name);
    return wrapper;
}

[[noreturn]] void raise_not_owned(vm::Thread& thread, Wrapper* wrapper, std::string_view reason) {
    vm::raise(
        thread, "System.InvalidOperationException",
        fmt::format("The host cannot take ownership of this {}, because {}.", wrapper->bound.load()->name, reason));
}

}  // namespace

void check_wrapper_layout(vm::Type* host_object) {
    uint32_t offset = vm::Object::data_offset;
    for (vm::Field* field : host_object->instance_fields()) {
        KILN_CHECK(field->offset() == offset);
        offset += sizeof(void*);
    }
    KILN_CHECK(offset == sizeof(Wrapper));
}

Wrapper* wrap_instance(vm::Thread& thread, const ValueType& native, const void* in, Wrapper* origin) {
    const void* object = object_in(native, in);
    if (object == nullptr) return nullptr;
    const BoundType& type = *thread.runtime.part<Registry>().find(native.identity);
    if (native.kind == Kind::pointer || native.is_borrowed || native.kind == Kind::shared) {
        if (Wrapper* known = table_of(thread).find_quickly(type, root_of(type, object), native.kind == Kind::shared))
            return known;
    }
    return wrap_slowly(thread, type, native, in, origin);
}

void adopt_instance(vm::Thread& thread, Wrapper* wrapper, const ValueType& native, const void* in) {
    const BoundType& type = *thread.runtime.part<Registry>().find(native.identity);
    if (object_in(native, in) == nullptr)
        vm::raise(thread, "System.InvalidOperationException", fmt::format("The host's factory made no {}.", type.name));
    if (wrapper->bound != nullptr)
        vm::raise(thread, "System.InvalidOperationException", "The object is constructed already.");
    InstanceTable::Arrival arrival = claim(type, native, in);
    arrival.is_new = arrival.is_constructed = true;
    table_of(thread).add(thread, arrival, wrapper, wrapper->type);
}

Wrapper* find_instance(vm::Thread& thread, const BoundType& type, void* object) {
    return table_of(thread).find(type, root_of(type, object));
}

void* address_of_instance(vm::Thread& thread, Wrapper* wrapper, const ValueType& native) {
    if (wrapper == nullptr) {
        if ((native.kind == Kind::pointer && native.element == nullptr) || native.kind == Kind::unique ||
            native.kind == Kind::shared)
            return nullptr;
        auto* message = vm::new_string(
            thread,
            fmt::format("The host needs a {}, not null.", thread.runtime.part<Registry>().find(native.identity)->name));
        vm::Type* type = vm::corelib_type(thread.runtime, "System.ArgumentNullException");
        vm::Object* exception = vm::new_object(thread, type);
        vm::Type* const texts[] = {message->type, message->type};
        vm::call(thread, type->find_method(".ctor", texts), exception, static_cast<vm::String*>(nullptr), message);
        vm::raise(thread, exception);
    }
    void* address = wrapper->address_as(native.identity);
    if (address == nullptr) vm::raise(thread, new_disposed_exception(thread, wrapper));
    return address;
}

void load_instance(vm::Thread& thread, Wrapper* wrapper, const ValueType& native, void* out) {
    void* object = address_of_instance(thread, wrapper, native);
    if (native.kind == Kind::structure) {
        std::memcpy(out, object, native.size);
    } else if (native.kind == Kind::shared) {
        if (object != nullptr && !table_of(thread).share(wrapper, *native.ownership, object, out))
            raise_not_owned(thread, wrapper, "the script has only borrowed it");
    } else {
        if (native.kind == Kind::unique && object != nullptr) {
            if (!is_same_type(wrapper->bound.load()->type->identity, native.identity) &&
                !native.ownership->destroys_derived)
                raise_not_owned(thread, wrapper, "the base class that it asks for has no virtual destructor");
            if (!table_of(thread).give_up(wrapper))
                raise_not_owned(thread, wrapper, "the script is not its only owner");
        }
        *static_cast<void**>(out) = object;
    }
}

void note_handlers(vm::Thread& thread, Wrapper* wrapper) { table_of(thread).note_handlers(wrapper); }

vm::Object* new_disposed_exception(vm::Thread& thread, Wrapper* wrapper) {
    vm::Type* type = vm::corelib_type(thread.runtime, "System.ObjectDisposedException");
    vm::String* name = vm::new_string(thread, types::full_name(wrapper->type));
    vm::Object* exception = vm::new_object(thread, type);
    vm::Type* const text[] = {name->type};
    vm::call(thread, type->find_method(".ctor", text), exception, name);
    return exception;
}

void dispose_instance(vm::Thread& thread, Wrapper* wrapper) { table_of(thread).dispose(thread, wrapper); }

void finalize_instance(vm::Thread& thread, Wrapper* wrapper) { table_of(thread).finalize(thread, wrapper); }

}  // namespace kiln::api

namespace kiln::detail {

void revoke(RuntimeState& state, const Identity* identity, const void* object) {
    if (object == nullptr || !state.is_usable()) return;
    const vm::Entered entered(state.runtime());
    vm::Thread& thread = entered.thread();
    const api::BoundType* type = thread.runtime.part<api::Registry>().find(identity);
    api::InstanceTable& table = api::table_of(thread);
    if (type != nullptr && type->is_class()) return table.revoke(thread, *type, api::root_of(*type, object));
    // A destructor may revoke its object in a new runtime, before anything is bound.
    if (!table.is_empty()) fail("cannot revoke a {}: bind_class has not bound that type", api::name_of(*identity));
}

}  // namespace kiln::detail
