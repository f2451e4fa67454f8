// What programs touch of COM without using it. kiln has no COM interop, but a thread may choose its apartment for the
// sake of the native code that it calls.

#include "corelib/reflection/reflection.hpp"
#include "corelib/threading/threading.hpp"
#include "corelib/windows/win32.hpp"

namespace kiln::corelib {
namespace {

// Bits of `ThreadState`.
constexpr int32_t unstarted = 8, stopped = 16;

/// Gives the apartment that the thread is then in, since the host may have chosen already.
Apartment initialize_com(Thread& thread, Apartment wanted) {
    constexpr DWORD apartment_threaded = 2, multithreaded = 0;
    const bool is_single = wanted == Apartment::single_threaded;
    const HRESULT status = call_blocking(thread, KILN_IMPORT_AS(HRESULT(void*, DWORD), "ole32.dll", CoInitializeEx),
                                         nullptr, is_single ? apartment_threaded : multithreaded);
    if (status != RPC_E_CHANGED_MODE) return wanted;
    return is_single ? Apartment::multithreaded : Apartment::single_threaded;
}

bool is_in_single_threaded_apartment() {
    constexpr int single_threaded = 0, main_single_threaded = 3;
    const auto ask = system_function<HRESULT(int*, int*)>(L"combase.dll", "CoGetApartmentType");  // if it is loaded
    int type = 0, qualifier = 0;
    return ask != nullptr && ask(&type, &qualifier) == S_OK &&
           (type == single_threaded || type == main_single_threaded);
}

bool has_started(Thread& thread, Object* object) {
    const auto state = vm::call<int32_t>(thread, object->type->get_method("get_ThreadState"), object);
    if ((state & stopped) != 0)
        vm::raise(thread, "System.Threading.ThreadStateException", "Thread is dead; state cannot be accessed.");
    return (state & unstarted) == 0;
}

/// A running thread that has not chosen counts as multithreaded. Unlike CoreCLR, kiln does not load COM for it.
Apartment get_apartment(Thread& thread, OnStack<> object) {
    const bool is_running = has_started(thread, *object);
    if (*object == thread.managed_thread && is_in_single_threaded_apartment()) return Apartment::single_threaded;
    const Apartment chosen = apartment_of(*object);
    return is_running && chosen != Apartment::single_threaded ? Apartment::multithreaded : chosen;
}

Apartment set_apartment(Thread& thread, OnStack<> object, Apartment wanted) {
    // Marks a running thread that has left its apartment, as it must before it can choose another.
    constexpr auto left = static_cast<Apartment>(-1);
    std::atomic<Apartment>& chosen = apartment_of(*object);
    if (*object != thread.managed_thread) {
        if (has_started(thread, *object))
            vm::raise(thread, "System.Threading.ThreadStateException", "Thread has already been started.");
        if (chosen == Apartment::unknown) chosen = wanted;
        return chosen;
    }
    if (wanted == Apartment::unknown) {
        const Apartment earlier = chosen.exchange(left);
        if (earlier != Apartment::unknown && earlier != left && !(thread.is_host && is_guest(thread.runtime)))
            call_blocking(thread, KILN_IMPORT_AS(void(), "ole32.dll", CoUninitialize));
        return Apartment::unknown;
    }
    if (chosen == left) chosen = initialize_com(thread, wanted);
    return get_apartment(thread, object);
}

uint32_t status_of(Thread& /*thread*/, OnStack<> exception) {
    return *exception != nullptr ? vm::field_of<uint32_t>(*exception, CoreField::exception_hresult) : 0;
}

/// `TypeDescriptor` asks this of every object. No wrapper can exist, since the class cannot be initialised.
bool find_no_instance(Thread& /*thread*/, Object* /*object*/, void** unknown) {
    *unknown = nullptr;
    return false;
}

Bool no() { return 0; }
void do_nothing() {}
void ignore_thread(void* /*thread*/) {}

/// Only COM's embedded types are equivalent without being equal.
Bool are_equivalent(Thread& /*thread*/, QCallTypeHandle a, QCallTypeHandle b) { return a.handle == b.handle; }

/// As for an assembly that was not loaded from a file, since the system's loader knows none of kiln's.
intptr_t module_instance(Thread& /*thread*/, QCallAssembly /*module*/) { return -1; }

}  // namespace

void enter_apartment(Thread& thread, Apartment apartment) {
    if (apartment != Apartment::unknown) initialize_com(thread, apartment);
}

void add_com_natives(Natives& natives) {
    natives.add({
        qcall<get_apartment>("ThreadNative_GetApartmentState"),
        qcall<set_apartment>("ThreadNative_SetApartmentState"),
        qcall<status_of>("MarshalNative_GetHRForException"),
        qcall<are_equivalent>("RuntimeTypeHandle_IsEquivalentTo"),
        qcall<module_instance>("MarshalNative_GetHINSTANCE"),
        native<find_no_instance>("System.Runtime.InteropServices.ComWrappers", "TryGetComInstance"),
        leaf("QCall", "MarshalNative_IsBuiltInComSupported", no),
        leaf("System.Runtime.InteropServices.Marshal", "AreComObjectsAvailableForCleanup", no),
        leaf("QCall", "MarshalNative_CleanupUnusedObjectsInCurrentContext", do_nothing),
        leaf("QCall", "ThreadNative_DisableComObjectEagerCleanup", ignore_thread),
    });
}

}  // namespace kiln::corelib
