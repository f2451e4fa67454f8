// Name lookups. A lookup in the C library cannot be interrupted, so an embedded runtime runs it on a separate thread,
// which needs nothing from the runtime and can be abandoned.

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "corelib/unix/shim.hpp"
#include "os/linux/descriptors.hpp"

namespace kiln::corelib {
namespace {

constexpr size_t stack_size = size_t{1} << 20;

struct Lookup {
    std::function<int32_t()> work;
    std::atomic<int32_t> result{0};
    IoWaker finished;
};

/// `work` must own all that it touches.
int32_t look_up(Thread& thread, std::function<int32_t()> work) {
    using Shared = std::shared_ptr<Lookup>;
    const Shared lookup = std::make_shared<Lookup>();
    lookup->work = std::move(work);
    lookup->finished.open();
    const DescriptorWait wait{lookup->finished.handle(), DescriptorWait::readable};
    auto body = [](void* argument) -> void* {
        const std::unique_ptr<Shared> own(static_cast<Shared*>(argument));
        (*own)->result = (*own)->work();
        (*own)->finished.wake();
        return nullptr;
    };
    auto* share = new Shared(lookup);
    OsThread worker;
    if (!worker.start(body, share, stack_size)) {
        delete share;
        throw std::bad_alloc();
    }
    try {
        wait_for_descriptors(thread, {&wait, 1}, no_deadline);
    } catch (...) {
        worker.detach();
        throw;
    }
    worker.join();
    return lookup->result;
}

struct HostEntry {
    void* canonical_name;
    void* aliases;
    void* addresses;
    int32_t address_count;
};

int32_t get_host_entry(Thread& thread, const char* name, int32_t family, HostEntry* result) {
    auto get = shim_function<"GetHostEntryForName", int32_t, const char*, int32_t, HostEntry*>(thread.runtime);
    auto free = shim_function<"FreeHostEntry", void, HostEntry*>(thread.runtime);
    const std::shared_ptr<HostEntry> entry(new HostEntry{}, [free](HostEntry* unclaimed) {
        free(unclaimed);
        delete unclaimed;
    });
    int32_t error = look_up(thread, [=, name = std::string(name)] { return get(name.c_str(), family, entry.get()); });
    *result = std::exchange(*entry, {});
    return error;
}

int32_t get_name(Thread& thread, const uint8_t* address, uint32_t address_size, int8_t is_version_6, char* host,
                 uint32_t host_size, char* service, uint32_t service_size, int32_t flags) {
    auto get = shim_function<"GetNameInfo", int32_t, const uint8_t*, uint32_t, int8_t, char*, uint32_t, char*, uint32_t,
                             int32_t>(thread.runtime);
    const auto text = std::make_shared<std::string>(size_t{host_size} + service_size, '\0');
    int32_t error = look_up(thread, [=, address = std::vector(address, address + address_size)] {
        return get(address.data(), address_size, is_version_6, host_size != 0 ? text->data() : nullptr, host_size,
                   service_size != 0 ? text->data() + host_size : nullptr, service_size, flags);
    });
    std::copy_n(text->data(), host_size, host);
    std::copy_n(text->data() + host_size, service_size, service);
    return error;
}

}  // namespace

void add_shim_lookups_natives(Natives& natives) {
    natives.add({
        as_guest<"GetHostEntryForName", get_host_entry>(),
        as_guest<"GetNameInfo", get_name>(),
    });
}

}  // namespace kiln::corelib
