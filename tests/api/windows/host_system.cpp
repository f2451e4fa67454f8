#include "api/host_system.hpp"

#include <algorithm>
#include <string_view>

#include "os/windows/system.hpp"
// After <windows.h>.
#include <tlhelp32.h>
#include <winternl.h>

namespace kiln {
namespace {

/// The system's thread pool keeps its idle threads for a while.
bool is_systems_own(DWORD thread_id) {
    const OwnedHandle thread(OpenThread(THREAD_QUERY_INFORMATION, FALSE, thread_id));
    void *start = nullptr, *module = nullptr;
    NtQueryInformationThread(thread.get(), ThreadQuerySetWin32StartAddress, &start, sizeof start, nullptr);
    return RtlPcToFileHeader(start, &module) == GetModuleHandleW(L"ntdll.dll");
}

}  // namespace

size_t count_threads() {
    const OwnedHandle snapshot(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
    THREADENTRY32 entry{.dwSize = sizeof entry};
    size_t count = 0;
    for (BOOL found = Thread32First(snapshot.get(), &entry); found; found = Thread32Next(snapshot.get(), &entry))
        count += entry.th32OwnerProcessID == GetCurrentProcessId() && !is_systems_own(entry.th32ThreadID);
    return count;
}

/// Events and the like are left out, since the system's libraries and each contended static mutex keep one for good.
/// `Guests.LeaveNoHandleOpen` counts those too.
size_t count_handles() {
    constexpr std::wstring_view kinds[] = {L"File", L"IoCompletion", L"Job", L"Process", L"Section"};
    size_t count = 0;
    for (OsHandle handle = 4; handle < 4096; handle += 4) {
        UNICODE_STRING name[64];  // with room for what follows it
        if (NtQueryObject(to_native(handle), ObjectTypeInformation, name, sizeof name, nullptr) == 0)
            count += std::ranges::count(kinds, name[0].Buffer);
    }
    return count;
}

size_t allocated_bytes() {
    size_t bytes = 0;
    HeapLock(GetProcessHeap());
    for (PROCESS_HEAP_ENTRY entry{}; HeapWalk(GetProcessHeap(), &entry);) {
        if ((entry.wFlags & PROCESS_HEAP_ENTRY_BUSY) != 0) bytes += entry.cbData;
    }
    HeapUnlock(GetProcessHeap());
    return bytes;
}

bool process_exists(int id) {
    const OwnedHandle process(OpenProcess(SYNCHRONIZE, FALSE, id));
    return process && WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT;
}

}  // namespace kiln
