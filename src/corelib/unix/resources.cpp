// Tracks the system resources that an embedded runtime acquires through the shim, and releases them when it ends.

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "corelib/unix/shim.hpp"
#include "os/last_error.hpp"
#include "os/linux/descriptors.hpp"
#include "vm/console.hpp"

namespace kiln::corelib {
namespace {

struct Resources : vm::Part {
    explicit Resources(vm::Runtime& owner) : runtime(owner) {}

    ~Resources() override {
        // The script may have closed a descriptor without the shim, and the host may have reused its number.
        for (auto [descriptor, identity] : descriptors) {
            if (file_identity(descriptor) == identity) close_descriptor(descriptor);
        }
        for (void* directory : directories) shim_function<"CloseDir", int32_t, void*>(runtime)(directory);
        for (auto [start, size] : mappings) shim_function<"MUnmap", int32_t, void*, uint64_t>(runtime)(start, size);
    }

    vm::Runtime& runtime;
    std::mutex mutex;
    std::unordered_map<int, uint64_t> descriptors;
    std::unordered_set<void*> directories;
    std::unordered_map<void*, uint64_t> mappings;
};

/// Keeps `errno`, which the framework has yet to read.
template <class Change>
auto change_resources(Thread& thread, Change change) {
    LastErrorGuard keep_error;
    auto& resources = thread.runtime.part<Resources>();
    std::lock_guard lock(resources.mutex);
    return change(resources);
}

template <ShimName name, class... Args>
intptr_t open_descriptor(Thread& thread, Args... arguments) {
    auto descriptor = call_shim<name, intptr_t>(thread, arguments...);
    own_descriptor(thread, descriptor);
    return descriptor;
}

intptr_t duplicate(Thread& thread, intptr_t original) {
    auto& console = thread.runtime.console();
    intptr_t copy = open_descriptor<"Dup">(thread, original);
    console.note_copy(original, copy);
    return copy;
}

template <ShimName name, class... Args>
int32_t create_descriptor(Thread& thread, Args... arguments, intptr_t* descriptor) {
    auto error = call_shim<name, int32_t>(thread, arguments..., descriptor);
    if (error == shim_error::none) own_descriptor(thread, *descriptor);
    return error;
}

int32_t create_socket(Thread& thread, int32_t family, int32_t type, int32_t protocol, intptr_t* descriptor) {
    return create_descriptor<"Socket", int32_t, int32_t, int32_t>(thread, family, type, protocol, descriptor);
}

template <ShimName name>
int32_t create_plain(Thread& thread, intptr_t* descriptor) {
    return create_descriptor<name>(thread, descriptor);
}

int32_t create_pipe(Thread& thread, int32_t* ends, int32_t flags) {
    auto result = call_shim<"Pipe", int32_t>(thread, ends, flags);
    for (int i = 0; result == 0 && i < 2; ++i) own_descriptor(thread, ends[i]);
    return result;
}

template <ShimName name>
int32_t close(Thread& thread, intptr_t descriptor) {
    thread.runtime.console().note_closed(descriptor);
    change_resources(thread, [&](Resources& all) { all.descriptors.erase(static_cast<int>(descriptor)); });
    return call_shim<name, int32_t>(thread, descriptor);
}

void* open_directory(Thread& thread, const char* path) {
    void* directory = call_shim<"OpenDir", void*>(thread, path);
    if (directory != nullptr) change_resources(thread, [&](Resources& all) { all.directories.insert(directory); });
    return directory;
}

int32_t close_directory(Thread& thread, void* directory) {
    change_resources(thread, [&](Resources& all) { all.directories.erase(directory); });
    return call_shim<"CloseDir", int32_t>(thread, directory);
}

void* map(Thread& thread, void* hint, uint64_t size, int32_t protection, int32_t flags, intptr_t file, int64_t offset) {
    void* start = call_shim<"MMap", void*>(thread, hint, size, protection, flags, file, offset);
    if (start != nullptr) change_resources(thread, [&](Resources& all) { all.mappings[start] = size; });
    return start;
}

int32_t unmap(Thread& thread, void* start, uint64_t size) {
    change_resources(thread, [&](Resources& all) { all.mappings.erase(start); });
    return call_shim<"MUnmap", int32_t>(thread, start, size);
}

int32_t create_event_buffer(Thread& thread, int32_t count, void** buffer) {
    constexpr size_t event_size = 16;
    auto error = call_shim<"CreateSocketEventBuffer", int32_t>(thread, count, buffer);
    if (error == shim_error::none) own_memory(thread, *buffer, count * event_size);
    return error;
}

int32_t free_event_buffer(Thread& thread, void* buffer) {
    free_owned_memory(thread, buffer);
    return shim_error::none;
}

}  // namespace

void own_descriptor(Thread& thread, intptr_t descriptor) {
    if (descriptor < 0) return;
    auto number = static_cast<int>(descriptor);
    change_resources(thread, [&](Resources& all) { all.descriptors[number] = file_identity(number); });
}

void add_shim_resources_natives(Natives& natives) {
    natives.add({
        as_guest<"ShmOpen", open_descriptor<"ShmOpen", const char*, int32_t, int32_t>>(),
        as_guest<"MksTemps", open_descriptor<"MksTemps", char*, int32_t>>(),
        as_guest<"MemfdCreate", open_descriptor<"MemfdCreate", const char*, int32_t>>(),
        as_guest<"Dup", duplicate>(),
        as_guest<"INotifyInit", open_descriptor<"INotifyInit">>(),
        as_guest<"Socket", create_socket>(),
        as_guest<"CreateSocketEventPort", create_plain<"CreateSocketEventPort">>(),
        as_guest<"CreateNetworkChangeListenerSocket", create_plain<"CreateNetworkChangeListenerSocket">>(),
        as_guest<"Pipe", create_pipe>(),
        as_guest<"Close", close<"Close">>(),
        as_guest<"CloseSocketEventPort", close<"CloseSocketEventPort">>(),
        as_guest<"OpenDir", open_directory>(),
        as_guest<"CloseDir", close_directory>(),
        as_guest<"MMap", map>(),
        as_guest<"MUnmap", unmap>(),
        as_guest<"CreateSocketEventBuffer", create_event_buffer>(),
        as_guest<"FreeSocketEventBuffer", free_event_buffer>(),
    });
}

}  // namespace kiln::corelib
