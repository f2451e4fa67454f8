// Name lookups. A guest runs each on a separate thread, which needs nothing from the runtime and can be abandoned.

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "corelib/windows/win32.hpp"

namespace kiln::corelib {
namespace {

constexpr size_t stack_size = size_t{1} << 20;

struct Lookup {
    std::function<int()> work;
    std::atomic<int> error{0};
    OwnedHandle finished = create_event();
};

/// `work` must own all that it touches.
int look_up(Thread& thread, std::function<int()> work) {
    using Shared = std::shared_ptr<Lookup>;
    const Shared lookup = std::make_shared<Lookup>();
    lookup->work = std::move(work);
    const auto body = [](void* argument) -> void* {
        const std::unique_ptr<Shared> own(static_cast<Shared*>(argument));
        (*own)->error = (*own)->work();
        SetEvent((*own)->finished.get());
        return nullptr;
    };
    auto* share = new Shared(lookup);
    OsThread worker;
    if (!worker.start(body, share, stack_size)) {
        delete share;
        throw std::bad_alloc();
    }
    worker.detach();
    const HANDLE finished = lookup->finished.get();
    wait_for_objects(thread, {&finished, 1}, false, no_deadline, vm::Wait::plain);
    SetLastError(lookup->error);
    return lookup->error;
}

/// The framework names no service.
int get_addresses(Thread& thread, const wchar_t* name, const wchar_t* /*service*/, const ADDRINFOW* hints,
                  ADDRINFOW** result) {
    const std::shared_ptr<ADDRINFOW*> found(new ADDRINFOW* {}, [](ADDRINFOW** unclaimed) {
        if (*unclaimed != nullptr) KILN_IMPORT("ws2_32.dll", FreeAddrInfoW)(*unclaimed);
        delete unclaimed;
    });
    const auto get = KILN_IMPORT("ws2_32.dll", GetAddrInfoW);
    const int error = look_up(thread, [=, name = std::wstring(name), hints = *hints] {
        return get(name.c_str(), nullptr, &hints, found.get());
    });
    *result = std::exchange(*found, nullptr);
    return error;
}

int get_name(Thread& thread, const char* address, int address_size, wchar_t* host, DWORD host_size,
             wchar_t* /*service*/, DWORD /*service_size*/, int flags) {
    const auto text = std::make_shared<std::wstring>(host_size, L'\0');
    const auto get = KILN_IMPORT("ws2_32.dll", GetNameInfoW);
    const int error = look_up(thread, [=, address = std::string(address, address_size)] {
        return get(reinterpret_cast<const sockaddr*>(address.data()), address_size, text->data(), host_size, nullptr, 0,
                   flags);
    });
    std::copy_n(text->data(), host_size, host);
    return error;
}

/// An asynchronous lookup could call back after the runtime has ended. On this error the framework makes a synchronous
/// one on the thread pool.
int refuse_asynchronous(Thread&, void*, void*, int32_t, void*, void*, void*, void*, void*, void*, void*) {
    return WSATRY_AGAIN;
}

}  // namespace

void add_lookups_natives(Natives& natives) {
    natives.add({
        as_guest<get_addresses>(winsock, "GetAddrInfoW"),
        as_guest<get_name>(winsock, "GetNameInfoW"),
        as_guest<refuse_asynchronous>(winsock, "GetAddrInfoExW"),
    });
}

}  // namespace kiln::corelib
