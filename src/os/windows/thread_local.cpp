#include "os/thread_local.hpp"

#include <vector>

#include "os/process_end.hpp"
#include "os/windows/system.hpp"

namespace kiln {

namespace {

using Actions = std::vector<void (*)()>;

KILN_THREAD_LOCAL Actions* exit_actions = nullptr;

void run_exit_actions() {
    if (were_other_threads_killed()) return;  // with whatever locks they held
    Actions*& actions = on_this_thread(exit_actions);
    while (actions != nullptr && !actions->empty()) {
        void (*action)() = actions->back();
        actions->pop_back();
        action();
    }
    delete std::exchange(actions, nullptr);
}

/// Fiber-local storage is destroyed before the loader's lock is taken, so an action may wait for other threads.
DWORD exit_slot() {
    static const DWORD slot = [] {
        HMODULE pinned = nullptr;  // it stays loaded, since threads run its code when they end
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                           reinterpret_cast<const wchar_t*>(&run_exit_actions), &pinned);
        return FlsAlloc([](void* owner) {
            if (owner == &on_this_thread(exit_actions)) run_exit_actions();
        });
    }();
    return slot;
}

/// For a thread that ends on another fiber than its first.
void NTAPI on_loader_event(void*, DWORD reason, void*) {
    if (reason == DLL_THREAD_DETACH) run_exit_actions();
}

[[gnu::used, gnu::section(".CRT$XLB")]] const PIMAGE_TLS_CALLBACK loader_callback = on_loader_event;

}  // namespace

void at_thread_exit(void (*action)()) {
    Actions*& actions = on_this_thread(exit_actions);
    if (actions == nullptr) {
        actions = new Actions;
        const DWORD slot = exit_slot();
        if (!IsThreadAFiber()) FlsSetValue(slot, &actions);  // a fiber may be deleted before its thread ends
    }
    actions->push_back(action);
}

}  // namespace kiln
