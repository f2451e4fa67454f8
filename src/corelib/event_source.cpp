// EventSource works for listeners in the program. There is no EventPipe to carry events out of the process.
//
// Setting up a source runs hundreds of methods, and the framework creates its own sources in most programs. Only a
// listener or `GetSources` can observe those, so their base constructors are postponed until then.

#include <array>
#include <map>
#include <mutex>

#include "corelib/natives.hpp"
#include "os/thread_local.hpp"
#include "support/ascii.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/statistics.hpp"

namespace kiln::corelib {
namespace {

constexpr std::string_view event_source = "System.Diagnostics.Tracing.EventSource";
constexpr std::string_view event_listener = "System.Diagnostics.Tracing.EventListener";

struct Guid {
    std::array<uint32_t, 4> words;
};

/// A postponed call of an `EventSource` constructor. The objects live as long as the runtime.
struct Construction {
    Method* constructor;
    Object* source;
    int32_t settings;
    Object* traits;
    Guid guid;
    String* name;  ///< Null for the constructor that takes the name and the GUID from the class.
};

struct Sources : vm::Part {
    explicit Sources(vm::Runtime& /*runtime*/) {}

    std::mutex mutex;  ///< Guards what follows.
    bool are_observed = false;
    bool any_exists = false;
    std::vector<Construction> postponed;
};

bool is_supported(const vm::Runtime& runtime) {
    bool supported = true;
    for (const auto& [name, value] : runtime.options().properties) {
        if (name == "System.Diagnostics.Tracing.EventSource.IsSupported")
            supported = !equal_ignoring_ascii_case(value, "false");
    }
    return supported;
}

void get_is_supported(vm::StubBuilder& il) {
    il.emit(is_supported(il.thread.runtime) ? cil::Op::ldc_i4_1 : cil::Op::ldc_i4_0).emit(cil::Op::ret);
}

bool postpone(Thread& thread, const Construction& construction) {
    Type* type = construction.source->type;
    // Its events come from CoreCLR itself, through EventPipe.
    if (matches(type, CoreType::runtime_event_source)) return true;
    const bool is_frameworks = type->assembly()->is_in_framework() && type != construction.constructor->owner();
    Sources& sources = thread.runtime.part<Sources>();
    if (is_frameworks) {
        for (Object* kept : {construction.source, construction.traits, static_cast<Object*>(construction.name)}) {
            if (kept != nullptr) vm::keep_forever(thread, kept);
        }
    }
    const std::lock_guard lock(sources.mutex);
    if (!is_frameworks || sources.are_observed) {
        sources.any_exists = true;
        return false;
    }
    sources.postponed.push_back(construction);
    return true;
}

bool postpone_by_class(Thread& thread, Method* constructor, Object* source, int32_t settings, Object* traits) {
    return postpone(thread, {constructor, source, settings, traits});
}

bool postpone_by_name(Thread& thread, Method* constructor, Object* source, Guid guid, String* name, int32_t settings,
                      Object* traits) {
    return postpone(thread, {constructor, source, settings, traits, guid, name});
}

template <auto function>
void construct_or_postpone(vm::StubBuilder& il) {
    using enum cil::Op;
    static const Native test = native<function>({}, {});
    std::vector<Type*> parameters = {il.loader().known(Known::native_int), il.method->owner()};
    for (Type* parameter : il.method->signature().parameters) parameters.push_back(parameter);
    const cil::Label done = il.new_label();
    il.load_pointer(il.method).load_arguments();
    il.call_native(test, {il.loader().known(Known::boolean), il.loader().copy<Type*>(parameters)});
    il.emit(brtrue, done);
    il.load_arguments().emit(call, vm::with_own_cil(il.method));
    il.bind(done).emit(ret);
}

void construct_postponed(Thread& thread) {
    Sources& sources = thread.runtime.part<Sources>();
    std::unique_lock lock(sources.mutex);
    if (std::exchange(sources.are_observed, true)) return;
    sources.any_exists = true;
    const std::vector<Construction> postponed = std::move(sources.postponed);
    lock.unlock();
    vm::call(thread, vm::corelib_method(thread.runtime, CoreMethod::event_source_initialize_defaults));
    for (const auto& [constructor, source, settings, traits, guid, name] : postponed) {
        if (name == nullptr) {
            vm::call(thread, vm::with_own_cil(constructor), source, settings, traits);
        } else {
            vm::call(thread, vm::with_own_cil(constructor), source, guid, name, settings, traits);
        }
    }
}

/// Wraps a method that enumerates the sources, to run the postponed constructors first. The listeners' lock blocks
/// other threads until all have run.
void observe_sources(vm::StubBuilder& il) {
    using enum cil::Op;
    static const Native construct = native<construct_postponed>({}, {});
    vm::Runtime& runtime = il.thread.runtime;
    const auto call_monitor = [&](std::string_view name) {
        il.emit(call, vm::corelib_method(runtime, CoreMethod::event_listener_get_lock));
        il.emit(call, vm::corelib_method(runtime, "System.Threading.Monitor", name, 1));
    };
    const cil::Label done = il.new_label();
    call_monitor("Enter");
    const cil::Label guarded = il.here();
    il.call_native(construct, {il.loader().known(Known::void_)}).emit(leave, done);
    const cil::Label handler = il.here();
    call_monitor("Exit");
    il.emit(endfinally).bind(done);
    il.load_arguments().emit(call, vm::with_own_cil(il.method)).emit(ret);
    il.add_clause({metadata::ClauseKind::finally, guarded, handler, handler, done});
}

void dispose_sources(Thread& thread) {
    Sources& sources = thread.runtime.part<Sources>();
    if (const std::lock_guard lock(sources.mutex); !sources.any_exists) return;
    vm::call(thread,
             vm::with_own_cil(vm::corelib_method(thread.runtime, CoreMethod::event_listener_dispose_on_shutdown)));
}

using Activities = std::map<uint64_t, Guid>;
KILN_THREAD_LOCAL Activities* activities = nullptr;

Activities& own_activities() {
    Activities*& own = on_this_thread(activities);
    if (own == nullptr) {
        at_thread_exit([] { delete std::exchange(on_this_thread(activities), nullptr); });
        own = new Activities;
    }
    return *own;
}

/// Takes ETW's `EVENT_ACTIVITY_CTRL` codes.
int32_t control_activity(Thread& thread, uint32_t code, Guid* id) {
    enum Code : uint32_t { get = 1, set, create, get_and_set, create_and_set };
    Activities& by_runtime = own_activities();
    const auto new_guid = [&] {
        return vm::call<Guid>(thread, vm::corelib_method(thread.runtime, "System.Guid", "NewGuid"));
    };
    const uint64_t runtime = thread.runtime.threads().identity();
    const Guid current = by_runtime.contains(runtime) ? by_runtime[runtime] : Guid{};
    const Guid next = code == set || code == get_and_set ? *id : code == create_and_set ? new_guid() : current;
    if (code != set) *id = code == create ? new_guid() : current;
    if (next.words == Guid{}.words) {
        by_runtime.erase(runtime);
    } else {
        by_runtime[runtime] = next;
    }
    return 0;
}

/// Returns a dummy handle for a provider or an event that is never enabled. Zero would mean failure.
void give_unused_handle(vm::StubBuilder& il) { il.load_pointer(il.method).emit(cil::Op::ret); }
void do_nothing(vm::StubBuilder& il) { il.emit(cil::Op::ret); }

uint32_t count_exceptions(Thread& thread) { return vm::exception_count(thread.runtime); }

}  // namespace

void add_event_source_natives(Natives& natives) {
    natives.add({
        generated(event_source, "get_IsSupported", get_is_supported),
        generated(event_source, ".ctor(EventSourceSettings,String[])", construct_or_postpone<postpone_by_class>),
        generated(event_source, ".ctor(Guid,String,EventSourceSettings,String[])",
                  construct_or_postpone<postpone_by_name>),
        generated(event_source, "GetSources", observe_sources),
        generated(event_listener, "CallBackForExistingEventSources", observe_sources),
        native<dispose_sources>(event_listener, "DisposeOnShutdown"),
        qcall<control_activity>("EventPipeInternal_EventActivityIdControl"),
        generated("QCall", "EventPipeInternal_CreateProvider", give_unused_handle),
        generated("QCall", "EventPipeInternal_GetProvider", give_unused_handle),
        generated("QCall", "EventPipeInternal_DefineEvent", give_unused_handle),
        generated("QCall", "EventPipeInternal_DeleteProvider", do_nothing),
        generated("QCall", "EventPipeInternal_WriteEventData", do_nothing),
        native<count_exceptions>("System.Exception", "GetExceptionCount"),
    });
}

}  // namespace kiln::corelib
