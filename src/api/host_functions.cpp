// Calls from C# into the host. A host function is called like any C function, from generated CIL that the JIT can
// inline. Its C++ template converts the arguments that need it, and catches what it throws.

#include "api/host_functions.hpp"

#include <deque>
#include <map>

#include "api/attachments.hpp"
#include "api/conversion.hpp"
#include "api/matching.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/objects/delegates.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::api {
namespace {

using cil::Op;
using detail::HostFunction;
using types::ElementType;
using vm::Known;
using vm::StubBuilder;

/// One imported method. It may be compiled before its function is bound, and be bound again later.
struct Import {
    explicit Import(vm::Method* imported) : method(imported) {}

    std::atomic<HostFunction*> function{nullptr};  ///< Null while there is none that fits.
    vm::Method* method;
};

class HostImports final : public vm::Part {
public:
    explicit HostImports(vm::Runtime&) {}

    void bind(std::string_view name, HostFunctionPointer function) {
        const std::lock_guard lock(mutex_);
        Name& entry = names_[std::string(name)];
        entry.functions.push_back(std::move(function));
        for (Import& import : entry.imports) import.function = nullptr;
    }

    Import& add_import(vm::Method* method) {
        const std::lock_guard lock(mutex_);
        return entry_of(method).imports.emplace_back(method);
    }

    /// Links the import to the most recently bound function that has its name and fits its signature. Several may share
    /// a name, as overloads.
    HostFunction* link(vm::Thread& thread, Import& import) {
        const std::string_view name = import.method->pinvoke_import().entry_point;
        std::unique_lock lock(mutex_);
        const std::vector<HostFunctionPointer> functions = entry_of(import.method).functions;
        lock.unlock();
        if (functions.empty()) {
            vm::raise(thread, "System.EntryPointNotFoundException", fmt::format("The host has not bound `{}`.", name));
        }
        for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
            if (cost_of((*function)->type, import.method->signature(), Direction::to_host) >= no_match) continue;
            lock.lock();
            if (entry_of(import.method).functions.size() == functions.size()) import.function = function->get();
            return function->get();
        }
        vm::raise(thread, "System.Runtime.InteropServices.MarshalDirectiveException",
                  fmt::format("The host has bound `{}` as {}, which does not fit {}{}.", name,
                              describe(functions.back()->type), full_name(import.method),
                              explain_mismatch(functions.back()->type, import.method->signature())));
    }

private:
    struct Name {
        std::vector<HostFunctionPointer> functions;  ///< Replaced ones are kept, since they may still be running.
        std::deque<Import> imports;
    };

    Name& entry_of(vm::Method* method) { return names_[std::string(method->pinvoke_import().entry_point)]; }

    std::mutex mutex_;
    std::map<std::string, Name> names_;
};

HostFunction* link_import(vm::Thread& thread, Import* import) {
    return thread.runtime.part<HostImports>().link(thread, *import);
}

/// Calls a native that takes one pointer.
template <auto function>
void emit_native_call(StubBuilder& stub, Known result) {
    static const vm::Native native = vm::native<function>("", "");
    vm::Type* parameters[] = {stub.loader().known(Known::native_int)};
    stub.call_native(native, *stub.loader().intern({stub.loader().known(result), parameters}));
}

/// Pushes an argument as `detail::Wire` has it, and returns its type. A value that is not a scalar goes by its address,
/// which also keeps what it refers to alive.
vm::Type* emit_argument(StubBuilder& stub, uint32_t index, vm::Type* type) {
    vm::Type* word = stub.loader().known(Known::native_int);
    if (type->is_struct() || type->is_reference()) {
        stub.emit(Op::ldarga, index).emit(Op::conv_u);
        return word;
    }
    stub.emit(Op::ldarg, index);
    if (type->storage() == ElementType::r4 || type->storage() == ElementType::r8) return type;
    if (type->is_byref()) stub.emit(Op::dup).emit(Op::stloc, stub.add_local(type, true));
    stub.emit(Op::conv_i);
    return word;
}

/// Calls the `HostFunction*` on the stack with the method's arguments from `first` on, and pushes the result.
void emit_host_call(StubBuilder& stub, const types::Signature& site, uint32_t first) {
    types::Loader& loader = stub.loader();
    vm::Type* word = loader.known(Known::native_int);
    const uint32_t function = stub.add_local(word);
    const uint32_t failure = stub.add_local(word);
    const uint32_t result = site.result->is_void() ? failure : stub.add_local(site.result);

    stub.emit(Op::dup).emit(Op::stloc, function);
    stub.load_pointer(&site).emit(Op::ldloca, result).emit(Op::conv_u).emit(Op::ldloca, failure).emit(Op::conv_u);
    std::vector<vm::Type*> parameters(4, word);
    for (vm::Type* type : site.parameters) parameters.push_back(emit_argument(stub, first++, type));
    constexpr int64_t entry_offset = 2 * sizeof(void*);  // after the virtual table and `type`
    stub.emit(Op::ldloc, function).emit(Op::ldc_i4, entry_offset).emit(Op::add).emit(Op::ldind_i);
    stub.emit(Op::calli, *loader.intern({.result = loader.known(Known::void_),
                                         .parameters = parameters,
                                         .convention = types::Convention::c}));

    const cil::Label succeeded = stub.new_label();
    stub.emit(Op::ldloc, failure).emit(Op::brfalse, succeeded).emit(Op::ldloc, failure);
    emit_native_call<raise_failure>(stub, Known::void_);
    stub.bind(succeeded);
    if (!site.result->is_void()) stub.emit(Op::ldloc, result);
}

void generate_import(StubBuilder& stub) {
    Import& import = stub.thread.runtime.part<HostImports>().add_import(stub.method);
    const cil::Label linked = stub.new_label();
    stub.load_pointer(&import.function).emit(Op::volatile_).emit(Op::ldind_i);
    stub.emit(Op::dup).emit(Op::brtrue, linked).emit(Op::pop);
    stub.load_pointer(&import);
    emit_native_call<link_import>(stub, Known::native_int);
    stub.bind(linked);
    emit_host_call(stub, stub.method->signature(), 0);
    stub.emit(Op::ret);
}

/// The delegate's target is a box that holds the `HostFunction*`.
void generate_delegate_body(StubBuilder& stub) {
    stub.emit(Op::ldarg_0);
    stub.emit(Op::unbox_any, stub.loader().known(Known::native_int));
    emit_host_call(stub, *static_cast<const types::Signature*>(vm::stub_target(stub.method)), 1);
    stub.emit(Op::ldarg_0);
    stub.emit(Op::call, stub.loader().corelib_type("System", "GC")->get_method("KeepAlive")).emit(Op::ret);
}

const types::Signature& signature_at(const detail::CallSite* site) {
    return *reinterpret_cast<const types::Signature*>(site);
}

/// Runs `action` inside the runtime that called the current host function. Host functions themselves run outside it.
template <class Action>
void inside_caller(Action action) {
    inside(detail::RuntimeState::of(vm::current_thread()), action);
}

}  // namespace

std::span<const vm::Native* const> host_import_natives() {
    static const vm::Native native = vm::generated("host", "", generate_import);
    static const vm::Native* const natives[] = {&native};
    return natives;
}

void bind_host_function(vm::Runtime& runtime, std::string_view name, HostFunctionPointer function) {
    runtime.part<HostImports>().bind(name, std::move(function));
}

vm::Object* new_delegate(vm::Thread& thread, vm::Type* type, HostFunctionPointer function) {
    if (!function) return nullptr;
    types::Loader& loader = thread.runtime.loader();
    const types::Signature& site = type->get_method("Invoke")->signature();
    std::vector<vm::Type*> parameters = {loader.known(Known::object)};
    parameters.insert(parameters.end(), site.parameters.begin(), site.parameters.end());
    vm::Method* body = vm::make_stub(thread.runtime, type, "HostFunction", *loader.intern({site.result, parameters}),
                                     generate_delegate_body, const_cast<types::Signature*>(&site));

    const HostFunction* address = function.get();
    vm::Object* target = vm::box(thread, loader.known(Known::native_int), &address);
    thread.runtime.part<Attachments>().attach(thread, target, std::move(function));
    auto* delegate = static_cast<types::Delegate*>(vm::new_object(thread, type));
    vm::bind_delegate(thread, delegate, target, body);
    return delegate;
}

}  // namespace kiln::api

namespace kiln::detail {

void load_argument(const CallSite* site, size_t index, const ValueType& type, uint64_t address, void* out) {
    vm::Type* managed = api::signature_at(site).parameters[index];
    api::inside_caller([&](vm::Thread& thread) {
        api::load_value(thread, managed, reinterpret_cast<const void*>(address), type, out);
    });
}

void store_result(const CallSite* site, const ValueType& type, const void* in, void* result) {
    api::inside_caller(
        [&](vm::Thread& thread) { api::store_value(thread, type, in, api::signature_at(site).result, result); });
}

}  // namespace kiln::detail
