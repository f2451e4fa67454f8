// The bodies of bound members, in CIL that the JIT inlines. A field is then a test for revocation and a load.

#include "api/classes/members.hpp"

#include "api/classes/api_writer.hpp"
#include "api/classes/events.hpp"
#include "api/conversion.hpp"
#include "api/host_calls.hpp"
#include "support/error.hpp"
#include "types/access.hpp"
#include "types/names.hpp"

namespace kiln::api {
namespace {

using cil::Op;
using vm::Known;
using vm::StubBuilder;
using Form = BoundMember::Form;
using Receiver = HostCall::Receiver;
using Role = Accessor::Role;

Registry& registry_of(StubBuilder& stub) { return stub.thread.runtime.part<Registry>(); }

void emit_root_address(StubBuilder& stub) {
    stub.emit(Op::ldarg_0);
    stub.emit(Op::ldfld, registry_of(stub).host_object()->get_field("address"));
}

/// Pushes the address of the host's object, or throws if it has been revoked.
void emit_object_address(StubBuilder& stub, const BoundType& type) {
    if (!type.is_class()) {
        stub.emit(Op::ldarg_0).emit(Op::conv_u);
        return;
    }
    const uint32_t address = stub.add_local(stub.loader().known(Known::native_int));
    const cil::Label is_valid = stub.new_label();
    emit_root_address(stub);
    stub.emit(Op::dup).emit(Op::stloc, address).emit(Op::brtrue, is_valid).emit(Op::ldarg_0);
    emit_native_call<new_disposed_exception>(stub, Known::object, {Known::object});
    stub.emit(Op::throw_).bind(is_valid);
    stub.emit(Op::ldloc, address).emit(Op::ldc_i8, type.offset).emit(Op::conv_i).emit(Op::add);
}

void emit_call(StubBuilder& stub, const BoundMember& member, const detail::HostFunction* function) {
    HostCall call{.signature = stub.method->signature(), .function = function};
    if (!member.is_static) {
        call.first_argument = 1;
        call.receiver = member.owner->is_class() ? Receiver::origin : Receiver::nothing;
        call.object = stub.add_local(stub.loader().known(Known::native_int));
        emit_object_address(stub, *member.owner);
        stub.emit(Op::stloc, *call.object);
    }
    emit_host_call(stub, call);
}

void emit_constructor(StubBuilder& stub, const BoundMember& member) {
    vm::Type* type = stub.method->owner();
    const types::Signature factory{type, stub.method->signature().parameters};
    const bool is_class = member.owner->is_class();
    emit_host_call(stub, {factory, 1, is_class ? Receiver::constructed : Receiver::nothing, {}, member.function.get()});
    if (is_class) {
        stub.emit(Op::pop);
    } else {
        const uint32_t value = stub.add_local(type);
        stub.emit(Op::stloc, value).emit(Op::ldarg_0).emit(Op::ldloc, value);
        stub.emit(Op::stobj, type);
    }
}

void emit_field_access(StubBuilder& stub, const BoundMember& member, vm::Type* type, bool writes) {
    if (!member.is_static) emit_object_address(stub, *member.owner);
    stub.load_pointer(reinterpret_cast<const void*>(member.offset));
    if (!member.is_static) stub.emit(Op::add);
    if (writes) stub.emit(Op::ldarg, member.is_static ? 0 : 1);
    stub.emit(writes ? Op::stobj : Op::ldobj, type);
    if (member.is_static) return;
    // The object's finalizer may free the field.
    stub.emit(Op::ldarg_0);
    stub.emit(Op::call, stub.loader().corelib_type("System", "GC")->get_method("KeepAlive"));
}

void emit_accessor(StubBuilder& stub, const BoundMember& member, bool writes) {
    const types::Signature& signature = stub.method->signature();
    vm::Type* type = writes ? signature.parameters[0] : signature.result;
    if (member.form == Form::field && has_same_bytes(*member.type, type))
        return emit_field_access(stub, member, type, writes);
    const detail::HostFunction* function = (writes ? member.setter : member.function).get();
    if (function == nullptr) fail("{} needs a function, since its value is converted", types::full_name(stub.method));
    emit_call(stub, member, function);
}

void emit_subscription(StubBuilder& stub, const BoundMember& member, bool adds) {
    if (member.is_static) stub.emit(Op::ldnull);
    stub.load_arguments().load_pointer(&member).emit(Op::ldc_i4, adds ? 1 : 0).emit(Op::conv_i);
    emit_native_call<change_handlers>(stub, Known::void_,
                                      {Known::object, Known::object, Known::native_int, Known::native_int});
}

void emit_host_object_method(StubBuilder& stub) {
    if (stub.method->name() == "get_IsDisposed") {
        emit_root_address(stub);
        stub.emit(Op::ldc_i4_0).emit(Op::conv_i).emit(Op::ceq);
    } else if (stub.method->name() == "Dispose") {
        emit_native_call<dispose_instance>(stub.load_arguments(), Known::void_, {Known::object});
    } else {
        emit_native_call<finalize_instance>(stub.load_arguments(), Known::void_, {Known::object});
    }
}

void emit_bound_method(StubBuilder& stub, const BoundType& type) {
    const Accessor accessor = type.accessors().at(stub.method->token().row() - 1);
    const BoundMember& member = *accessor.member;
    switch (accessor.role) {
    case Role::call:
        return member.form == Form::constructor ? emit_constructor(stub, member)
                                                : emit_call(stub, member, member.function.get());
    case Role::get:
    case Role::set: return emit_accessor(stub, member, accessor.role == Role::set);
    case Role::add:
    case Role::remove: return emit_subscription(stub, member, accessor.role == Role::add);
    }
}

void generate_member(StubBuilder& stub) {
    vm::Type* owner = stub.method->owner();
    if (owner == registry_of(stub).host_object()) {
        emit_host_object_method(stub);
    } else if (const BoundType* type = registry_of(stub).find(owner)) {
        emit_bound_method(stub, *type);
    } else {
        throw types::AccessError("System.Security.SecurityException",
                                 fmt::format("The method {} is an internal call that the host has not bound.",
                                             types::full_name(stub.method)));
    }
    stub.emit(Op::ret);
}

}  // namespace

std::span<const vm::Native* const> bound_member_natives() {
    static const vm::Native native = vm::generated(vm::host_members, "", generate_member);
    static const vm::Native* const natives[] = {&native};
    return natives;
}

}  // namespace kiln::api
