// Signals, the terminal and child processes. An embedded runtime leaves signals and the terminal to its host, and
// learns that a child has ended from a process descriptor rather than from SIGCHLD.

#include <cerrno>
#include <mutex>
#include <unordered_map>

#include "corelib/unix/shim.hpp"
#include "os/linux/children.hpp"
#include "os/linux/descriptors.hpp"
#include "os/linux/owned_descriptor.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::corelib {
namespace {

constexpr size_t watcher_stack_size = size_t{256} << 10;
constexpr int64_t polling_milliseconds = 5;  // where the system has no descriptors for processes

using ChildCallback = int32_t (*)(int32_t reap_all, int32_t configure_console);

struct Children : vm::Part {
    explicit Children(vm::Runtime&) {}

    /// Kills the remaining children, since nothing would be left to reap them.
    ~Children() override {
        for (auto [id, descriptor] : descriptors) {
            if (descriptor < 0) {
                kill_child(id);
                continue;
            }
            kill_and_reap(descriptor);
            close_descriptor(descriptor);
        }
    }

    std::atomic<ChildCallback> callback{nullptr};
    std::mutex mutex;
    std::unordered_map<int32_t, int> descriptors;  ///< By process id, until the child is reaped.
};

Children& children(Thread& thread) { return thread.runtime.part<Children>(); }

/// Has a descriptor of its own, since the child may be reaped at any time.
struct Watch {
    int32_t id;
    OwnedDescriptor descriptor{open_process_descriptor(id)};
};

void watch_child(Thread& thread, void* argument) {
    const std::unique_ptr<Watch> watch(static_cast<Watch*>(argument));
    if (DescriptorWait wait{watch->descriptor.number, DescriptorWait::readable}; wait.descriptor >= 0) {
        wait_for_descriptors(thread, {&wait, 1}, no_deadline);
    } else {
        while (!child_has_ended(watch->id)) vm::park(thread, deadline_after(polling_milliseconds), vm::Wait::plain);
    }
    ChildCallback callback = children(thread).callback;
    vm::Blocking blocking(thread);
    callback(0, 0);
}

void register_callback(Thread& thread, ChildCallback callback) { children(thread).callback = callback; }

int32_t start_child(Thread& thread, const char* file, char** arguments, char** environment, const char* directory,
                    int32_t pipe_input, int32_t pipe_output, int32_t pipe_errors, int32_t set_user, uint32_t user,
                    uint32_t group, uint32_t* groups, int32_t group_count, int32_t* id, int32_t* input, int32_t* output,
                    int32_t* errors) {
    auto result = call_shim<"ForkAndExecProcess", int32_t>(thread, file, arguments, environment, directory, pipe_input,
                                                           pipe_output, pipe_errors, set_user, user, group, groups,
                                                           group_count, id, input, output, errors);
    if (result != 0) return result;
    for (int32_t* descriptor : {input, output, errors}) own_descriptor(thread, *descriptor);
    {
        std::lock_guard lock(children(thread).mutex);
        children(thread).descriptors[*id] = open_process_descriptor(*id);
    }
    auto* watch = new Watch{*id};
    if (thread.runtime.threads().start({.body = watch_child, .argument = watch, .stack_size = watcher_stack_size}) ==
        nullptr) {
        delete watch;
        throw std::bad_alloc();
    }
    return result;
}

/// Considers only this runtime's children, not the host's or other runtimes'.
int32_t any_ended_child(Thread& thread) {
    std::lock_guard lock(children(thread).mutex);
    for (auto [id, descriptor] : children(thread).descriptors) {
        if (child_has_ended(id)) return id;
    }
    return 0;
}

int32_t reap_child(Thread& thread, int32_t id, int32_t* exit_code) {
    auto result = call_shim<"WaitPidExitedNoHang", int32_t>(thread, id, exit_code);
    if (result == 0) return 0;
    if (result < 0) *exit_code = -1;  // the host has already reaped the child and taken its status
    std::lock_guard lock(children(thread).mutex);
    if (auto child = children(thread).descriptors.extract(id)) close_descriptor(child.mapped());
    return id;
}

template <class... Args>
void ignore(Thread&, Args...) {}

template <int32_t result, class... Args>
int32_t answer(Thread&, Args...) {
    return result;
}

}  // namespace

void add_shim_process_natives(Natives& natives) {
    natives.add({
        as_guest<"RegisterForSigChld", register_callback>(),
        as_guest<"ForkAndExecProcess", start_child>(),
        as_guest<"WaitIdAnyExitedNoHangNoWait", any_ended_child>(),
        as_guest<"WaitPidExitedNoHang", reap_child>(),

        // Handlers may be registered, and are never called.
        as_guest<"InitializeTerminalAndSignalHandling", answer<1>>(),
        as_guest<"SetPosixSignalHandler", ignore<void*>>(),
        as_guest<"EnablePosixSignalHandling", answer<1, int32_t>>(),
        as_guest<"DisablePosixSignalHandling", ignore<int32_t>>(),
        as_guest<"SetTerminalInvalidationHandler", ignore<void*>>(),
        as_guest<"SetDelayedSigChildConsoleConfigurationHandler", ignore<void*>>(),

        // The console behaves as it does when redirected.
        as_guest<"IsATty", answer<0, intptr_t>>(),
        as_guest<"SetKeypadXmit", ignore<intptr_t, const char*>>(),
        as_guest<"SetSignalForBreak", answer<1, int32_t>>(),
        as_guest<"InitializeConsoleBeforeRead", ignore<uint8_t, uint8_t>>(),
        as_guest<"UninitializeConsoleAfterRead", ignore<>>(),
        as_guest<"UninitializeTerminal", ignore<>>(),
        as_guest<"ConfigureTerminalForChildProcess", ignore<int32_t>>(),
    });
}

}  // namespace kiln::corelib
