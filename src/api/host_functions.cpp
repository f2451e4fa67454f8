// Host functions as the bodies of imports and delegates.

#include "api/host_functions.hpp"

#include <list>
#include <map>

#include "api/attachments.hpp"
#include "api/host_calls.hpp"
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
        functions_[std::string(name)].push_back(std::move(function));
        ++version_;
        for (auto& [entry_point, imports] : imports_) {
            if (!name.ends_with(entry_point)) continue;
            for (Import& import : imports) import.function = nullptr;
        }
    }

    Import& add_import(vm::Method* method) {
        const std::lock_guard lock(mutex_);
        std::list<Import>& imports = imports_[std::string(method->pinvoke_import().entry_point)];
        const auto added = imports.emplace(imports.end(), method);
        owner_of(method).on_free([this, &imports, added] {
            const std::lock_guard guard(mutex_);
            imports.erase(added);
        });
        return *added;
    }

    /// Links the import to a function that has its name and fits its signature; several may share a name, as overloads.
    /// The most fully qualified name wins, and then the latest binding.
    HostFunction* link(vm::Thread& thread, Import& import) {
        const std::string_view name = import.method->pinvoke_import().entry_point;
        std::string qualified = fmt::format(".{}.", types::definition_name(import.method->owner()));
        std::ranges::replace(qualified, '+', '.');
        const size_t last_dot = qualified.size() - 1;
        qualified += name;

        std::unique_lock lock(mutex_);
        const uint64_t version = version_;
        std::vector<HostFunction*> functions;
        for (size_t dot = last_dot;; dot = qualified.rfind('.', dot - 1)) {
            if (const auto found = functions_.find(qualified.substr(dot + 1)); found != functions_.end()) {
                for (const HostFunctionPointer& function : found->second) functions.push_back(function.get());
            }
            if (dot == 0) break;
        }
        lock.unlock();
        if (functions.empty()) {
            vm::raise(thread, "System.EntryPointNotFoundException", fmt::format("The host has not bound `{}`.", name));
        }
        for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
            if (cost_of(*(*function)->type, import.method->signature(), Direction::to_host) >= no_match) continue;
            lock.lock();
            if (version_ == version) import.function = *function;
            return *function;
        }
        vm::raise(thread, "System.Runtime.InteropServices.MarshalDirectiveException",
                  fmt::format("The host has bound `{}` as {}, which does not fit {}{}.", name,
                              describe(*functions.back()->type), full_name(import.method),
                              explain_mismatch(*functions.back()->type, import.method->signature())));
    }

private:
    std::mutex mutex_;
    /// Replaced functions are kept, since they may still be running.
    std::map<std::string, std::vector<HostFunctionPointer>> functions_;
    std::map<std::string, std::list<Import>> imports_;  ///< By entry point.
    uint64_t version_ = 0;
};

HostFunction* link_import(vm::Thread& thread, Import* import) {
    return thread.runtime.part<HostImports>().link(thread, *import);
}

void generate_import(StubBuilder& stub) {
    Import& import = stub.thread.runtime.part<HostImports>().add_import(stub.method);
    const cil::Label linked = stub.new_label();
    stub.load_pointer(&import.function).emit(Op::volatile_).emit(Op::ldind_i);
    stub.emit(Op::dup).emit(Op::brtrue, linked).emit(Op::pop);
    stub.load_pointer(&import);
    emit_native_call<link_import>(stub, Known::native_int, {Known::native_int});
    stub.bind(linked);
    emit_host_call(stub, {stub.method->signature()});
    stub.emit(Op::ret);
}

/// The delegate's target is a box that holds the `HostFunction*`.
void generate_delegate_body(StubBuilder& stub) {
    stub.emit(Op::ldarg_0);
    stub.emit(Op::unbox_any, stub.loader().known(Known::native_int));
    emit_host_call(stub, {*static_cast<const types::Signature*>(vm::stub_target(stub.method)), 1});
    stub.emit(Op::ldarg_0);
    stub.emit(Op::call, stub.loader().corelib_type("System", "GC")->get_method("KeepAlive")).emit(Op::ret);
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
