#include "corelib/exit_handlers.hpp"

#include "types/dispatch.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::corelib {
namespace {

constexpr std::string_view domain_class = "System.AppDomain";
constexpr std::string_view load_context_class = "System.Runtime.Loader.AssemblyLoadContext";

/// Lets a runtime whose script has added no handler be destroyed without running managed code.
struct ExitHandlers : vm::Part {
    explicit ExitHandlers(vm::Runtime&) {}
    std::atomic<bool> were_added{false};
};

void note_added(Thread& thread) { thread.runtime.part<ExitHandlers>().were_added = true; }

void add_handler(vm::StubBuilder& il) {
    static const Native note = native<note_added>({}, {});
    il.load_arguments().emit(cil::Op::call, vm::with_own_cil(il.method));
    il.call_native(note, {il.loader().known(Known::void_)}).emit(cil::Op::ret);
}

}  // namespace

bool may_have_exit_handlers(vm::Runtime& runtime) { return runtime.part<ExitHandlers>().were_added; }

/// Runs each handler separately, so that one that throws or hangs does not keep the others from saving their data.
void run_exit_handlers(Thread& thread, void (*run)(Thread&, const std::function<void()>&)) {
    vm::Runtime& runtime = thread.runtime;
    runtime.part<ExitHandlers>().were_added = false;
    Object *domain = nullptr, *arguments = nullptr;
    Array* handlers = nullptr;
    run(thread, [&] {
        domain = vm::call<Object*>(thread, vm::corelib_method(runtime, domain_class, "get_CurrentDomain"));
        arguments = vm::new_object(thread, vm::corelib_type(runtime, "System.EventArgs"));
        if (Object* all =
                std::atomic_ref(vm::field_of<Object*>(domain, CoreField::app_domain_process_exit)).exchange(nullptr)) {
            Method* list = vm::corelib_method(runtime, "System.Delegate", "GetInvocationList", 0);
            handlers = vm::call<Array*>(thread, types::resolve_virtual(all->type, list), all);
        }
    });
    run(thread, [&] { vm::call(thread, vm::corelib_method(runtime, CoreMethod::context_on_process_exit)); });
    for (uint32_t index = 0; handlers != nullptr && index < handlers->length; ++index) {
        Object* handler = handlers->elements<Object*>()[index];
        run(thread, [&] { vm::call(thread, handler->type->get_method("Invoke"), handler, domain, arguments); });
    }
}

void add_exit_handlers_natives(Natives& natives) {
    natives.add({
        wrapped_when_embedded<add_handler>(domain_class, "add_ProcessExit"),
        wrapped_when_embedded<add_handler>(load_context_class, "add_Unloading"),
    });
}

}  // namespace kiln::corelib
