// A guest's child processes, which get its variables and end with it.

#include <mutex>
#include <vector>

#include "corelib/windows/win32.hpp"

namespace kiln::corelib {
namespace {

struct Children : vm::Part {
    explicit Children(vm::Runtime&) {}

    ~Children() override {
        constexpr DWORD killed_status = ~DWORD{0}, patience_in_milliseconds = 1000;
        for (const OwnedHandle& child : running) TerminateProcess(child.get(), killed_status);
        for (const OwnedHandle& child : running) WaitForSingleObject(child.get(), patience_in_milliseconds);
    }

    void add(HANDLE child) {
        HANDLE copy = nullptr;
        if (!DuplicateHandle(GetCurrentProcess(), child, GetCurrentProcess(), &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
            return;
        OwnedHandle owned(copy);
        const std::lock_guard lock(mutex);
        std::erase_if(running,
                      [](const OwnedHandle& other) { return WaitForSingleObject(other.get(), 0) != WAIT_TIMEOUT; });
        running.push_back(std::move(owned));
    }

    std::mutex mutex;
    std::vector<OwnedHandle> running;
};

Bool start(Thread& thread, const wchar_t* program, wchar_t* command, SECURITY_ATTRIBUTES* process_security,
           SECURITY_ATTRIBUTES* thread_security, Bool inherits, DWORD flags, void* variables, const wchar_t* folder,
           STARTUPINFOW* settings, PROCESS_INFORMATION* started) {
    Children& children = thread.runtime.part<Children>();
    std::wstring block;
    if (variables == nullptr) {
        block = environment_block(thread);
        variables = block.data();
        flags |= CREATE_UNICODE_ENVIRONMENT;
    }
    if (!call_blocking(thread, CreateProcessW, program, command, process_security, thread_security, inherits, flags,
                       variables, folder, settings, started))
        return false;
    children.add(started->hProcess);
    return true;
}

}  // namespace

void add_process_natives(Natives& natives) { natives.add({as_guest<start>(kernel32, "CreateProcessW")}); }

}  // namespace kiln::corelib
