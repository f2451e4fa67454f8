// Calls from C# into the host. A host function is called like any C function, from generated CIL that the JIT can
// inline. Its C++ template converts the arguments that need it, and catches what it throws.

#include "api/host_calls.hpp"

#include <algorithm>

#include "api/conversion.hpp"
#include "api/host_functions.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::api {
namespace {

using cil::Op;
using types::ElementType;
using vm::Known;
using vm::StubBuilder;
using Receiver = HostCall::Receiver;

struct Site : detail::CallSite {
    const types::Signature* signature;
    Receiver receiver;
};

const Site& site_at(const detail::CallSite* site) { return static_cast<const Site&>(*site); }

/// A struct of this many words. Unlike `localloc`, a local leaves the method free to be inlined.
vm::Type* block_of(types::Loader& loader, size_t words) {
    if (words == 1) return loader.known(Known::i64);
    vm::Type* halves[] = {block_of(loader, words / 2), block_of(loader, words - words / 2)};
    return loader.instantiate(loader.corelib_type("System.Collections.Generic", "KeyValuePair`2"), halves);
}

/// Stores an argument as a wire, at the address on the stack. A value that is not a scalar goes by its address, which
/// also keeps what it refers to alive and in place.
void emit_wire(StubBuilder& stub, uint32_t index, vm::Type* type) {
    if (type->is_struct() || type->is_reference()) {
        stub.emit(Op::ldarga, index).emit(Op::conv_u).emit(Op::stind_i);
    } else if (type->storage() == ElementType::r4 || type->storage() == ElementType::r8) {
        stub.emit(Op::ldarg, index).emit(type->storage() == ElementType::r4 ? Op::stind_r4 : Op::stind_r8);
    } else {
        stub.emit(Op::ldarg, index).emit(Op::conv_i).emit(Op::stind_i);
    }
}

/// Runs `action` inside the runtime that called the current host function. Host functions themselves run outside it.
template <class Action>
auto inside_caller(Action action) {
    return inside(detail::RuntimeState::of(vm::current_thread()), action);
}

[[gnu::noinline]] void load_inside(vm::Type* managed, const void* from, const detail::ValueType& type, void* out) {
    inside_caller([&](vm::Thread& thread) { load_value(thread, managed, from, type, out); });
}

[[gnu::noinline]] uint64_t checked_address(Wrapper* wrapper, const detail::ValueType& type) {
    return inside_caller([&](vm::Thread& thread) { return uint64_t(address_of_instance(thread, wrapper, type)); });
}

[[gnu::noinline]] uintptr_t handle_of_box(vm::Type* managed, const void* value) {
    return inside_caller(
        [&](vm::Thread& thread) { return detail::Access::new_handle(thread, vm::box(thread, managed, value)); });
}

}  // namespace

void emit_host_call(StubBuilder& stub, const HostCall& call) {
    types::Loader& loader = stub.loader();
    vm::Type* word = loader.known(Known::native_int);
    vm::Type* result_type = call.signature.result;
    std::vector<vm::Type*> parameters(call.object ? 1 : 0, word);
    parameters.insert(parameters.end(), call.signature.parameters.begin(), call.signature.parameters.end());
    const Site* site =
        owner_of(stub.method)
            .keep(Site{{std::ranges::any_of(parameters, &vm::Type::is_reference), result_type->is_reference()},
                       loader.intern({result_type, parameters}),
                       call.receiver});

    const uint32_t function = stub.add_local(word);
    if (call.function != nullptr) stub.load_pointer(call.function);
    stub.emit(Op::stloc, function);

    // The block holds the failure, the wires and then the receiver, which it keeps alive.
    const bool has_receiver = call.receiver != Receiver::nothing;
    const uint32_t block = stub.add_local(block_of(loader, 1 + parameters.size() + has_receiver));
    const auto address_of_word = [&](size_t index) -> StubBuilder& {
        stub.emit(Op::ldloca, block).emit(Op::conv_u).emit(Op::ldc_i4, int64_t(index * sizeof(uint64_t))).emit(Op::add);
        return stub;
    };
    size_t words = 1;
    if (call.object) address_of_word(words++).emit(Op::ldloc, *call.object).emit(Op::stind_i);
    uint32_t argument = call.first_argument;
    for (vm::Type* type : call.signature.parameters) emit_wire(address_of_word(words++), argument++, type);
    if (has_receiver) address_of_word(words).emit(Op::ldarg_0).emit(Op::stind_ref);

    const uint32_t result = result_type->is_void() ? block : stub.add_local(result_type);
    if (has_receiver && site->returns_object) stub.emit(Op::ldarg_0).emit(Op::stloc, result);  // for `store_result`
    stub.emit(Op::ldloc, function);
    stub.load_pointer(site).emit(Op::ldloca, result).emit(Op::conv_u);
    address_of_word(0);
    address_of_word(1);
    if (call.function != nullptr) {
        stub.load_pointer(reinterpret_cast<const void*>(call.function->enter));
    } else {
        stub.emit(Op::ldloc, function).emit(Op::ldc_i4, offsetof(detail::HostFunction, enter)).emit(Op::add);
        stub.emit(Op::ldind_i);
    }
    vm::Type* const five_words[] = {word, word, word, word, word};
    stub.emit(Op::calli, *loader.intern({.result = loader.known(Known::void_),
                                         .parameters = five_words,
                                         .convention = types::Convention::c}));

    const cil::Label succeeded = stub.new_label();
    address_of_word(0).emit(Op::ldind_i).emit(Op::brfalse, succeeded);
    address_of_word(0).emit(Op::ldind_i);
    emit_native_call<raise_failure>(stub, Known::void_, {Known::native_int});
    stub.bind(succeeded);
    if (!result_type->is_void()) stub.emit(Op::ldloc, result);
}

}  // namespace kiln::api

// The caller's frame pins the arguments, so they can be read without entering the runtime.
namespace kiln::detail {

void load_argument(const CallSite* site, size_t index, const ValueType& type, uint64_t wire, void* out) {
    vm::Type* managed = api::site_at(site).signature->parameters[index];
    const auto* from = reinterpret_cast<const void*>(wire);
    if (type.kind == Kind::span || type.kind == Kind::read_only_span) {
        *static_cast<Items*>(out) = api::items_of(managed, from);
    } else if (type.kind == Kind::string) {
        api::load_string(*static_cast<vm::String* const*>(from), type, out);
    } else if (type.kind <= Kind::pointer && !managed->is_reference()) {
        std::memcpy(out, &wire, type.size);
    } else {
        api::load_inside(managed, from, type, out);
    }
}

uint64_t address_of_argument(const CallSite* site, size_t index, const ValueType& type, uint64_t wire) {
    if (!api::site_at(site).signature->parameters[index]->is_reference()) return wire;
    api::Wrapper* wrapper = *reinterpret_cast<api::Wrapper* const*>(wire);
    void* address = wrapper != nullptr ? wrapper->address_as(type.identity) : nullptr;
    return address != nullptr ? uint64_t(address) : api::checked_address(wrapper, type);
}

uintptr_t borrow_argument(const CallSite* site, size_t index, uint64_t wire, void** storage) {
    static_assert(sizeof(ObjectHandle) == borrowed_handle_words * sizeof(void*));
    vm::Type* managed = api::site_at(site).signature->parameters[index];
    auto* slot = reinterpret_cast<void**>(wire);
    if (!managed->is_reference()) return api::handle_of_box(managed, slot);
    if (*slot == nullptr) return 0;
    const auto* handle = new (storage) ObjectHandle{&RuntimeState::of(vm::current_thread()), slot};
    return reinterpret_cast<uintptr_t>(handle) | ObjectPointer::borrowed;
}

void store_result(const CallSite* site, const ValueType& type, const void* in, void* result) {
    const api::Site& own = api::site_at(site);
    vm::Type* managed = own.signature->result;
    api::inside_caller([&](vm::Thread& thread) {
        if (own.receiver == api::Receiver::nothing || !own.returns_object)
            return api::store_argument(thread, type, in, managed, result);
        auto* receiver = *static_cast<api::Wrapper**>(result);
        if (own.receiver == api::Receiver::constructed) return api::adopt_instance(thread, receiver, type, in);
        api::store_value(thread, type, in, managed, result, receiver);
    });
}

}  // namespace kiln::detail
