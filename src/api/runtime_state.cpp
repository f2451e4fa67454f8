#include "api/runtime_state.hpp"

#include <cstdlib>
#include <filesystem>

#include "api/built_in_imports.hpp"
#include "api/classes/members.hpp"
#include "api/host_functions.hpp"
#include "api/memory.hpp"
#include "debugger/server.hpp"
#include "hosting/host_policy.hpp"
#include "support/error.hpp"
#include "vm/console.hpp"
#include "vm/program.hpp"
#include "vm/stopping/shutdown.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::detail {
namespace {

vm::Tier vm_tier(Tier tier) {
    switch (tier) {
    case Tier::interpreter: return vm::Tier::interpreter;
    case Tier::jit: return vm::Tier::jit;
    default: return vm::Tier::automatic;
    }
}

/// About thirty years, which still fits a deadline.
constexpr double longest_time = 1e9;

std::string absolute_if_any(const std::string& path) {
    return path.empty() ? "" : std::filesystem::absolute(path).string();
}

vm::Options vm_options(const Options& options) {
    const double cleanup_time = options.cleanup_time.count();
    if (!(cleanup_time >= 0)) fail("the clean-up time cannot be {} seconds", cleanup_time);
    const char* debug = std::getenv("KILN_DEBUG");
    vm::Options converted;
    converted.framework_directory = find_framework(options.framework);
    converted.tier = vm_tier(options.tier);
    api::set_memory_options(options, converted);
    converted.cleanup_nanoseconds = uint64_t(std::min(cleanup_time, longest_time) * 1e9);
    converted.owns_process = options.owns_process;
    converted.properties = options.properties;
    converted.debug = vm::DebugOptions::parse(debug ? debug : "");
    converted.debuggable = options.debuggable || converted.debug.side_exits;
    converted.code_cache = absolute_if_any(options.code_cache);
    converted.code_cache_name = options.code_cache_name;
    converted.framework_cache = absolute_if_any(options.framework_cache);
    converted.fills_framework_cache = options.fills_framework_cache;
    if (options.fills_framework_cache && options.framework_cache.empty())
        fail("Options::fills_framework_cache needs Options::framework_cache");
    return converted;
}

/// Keeps a deliberately leaked runtime reachable, so that leak checkers do not report it.
void keep_abandoned(vm::Runtime* runtime, std::shared_ptr<RuntimeState> state) {
    struct Abandoned {
        vm::Runtime* runtime;
        std::shared_ptr<RuntimeState> state;
        Abandoned* earlier;
    };
    static std::atomic<Abandoned*> latest;
    auto* abandoned = new Abandoned{runtime, std::move(state), nullptr};
    abandoned->earlier = latest.exchange(abandoned);
}

}  // namespace

RuntimeState::RuntimeState(const Options& options) {
    const double timeout = options.call_timeout.count();
    if (!(timeout >= 0)) fail("the timeout cannot be {} seconds", timeout);
    if (options.publish_symbols) code::use_anonymous_memory();
    if (options.owns_process) vm::take_over_process();
    auto runtime = std::make_unique<vm::Runtime>(vm_options(options), *this);
    if (options.publish_symbols) runtime->engine().publish_symbols();
    if (timeout > 0 && timeout < longest_time) runtime->set_call_timeout(uint64_t(timeout * 1e9) + 1);
    runtime->console().capture(options.output, options.error_output);
    if (options.debuggable) debugger::listen(*runtime);
    runtime_ = runtime.release();
}

RuntimeState::~RuntimeState() { close(); }

std::shared_ptr<RuntimeState> RuntimeState::shared_keeping(types::Owner& owner) {
    if (!owner.is_collectible()) return shared_from_this();
    using Both = std::pair<std::shared_ptr<RuntimeState>, types::OwnerHold>;
    return {std::make_shared<Both>(shared_from_this(), owner.hold()), this};
}

void RuntimeState::close() noexcept {
    std::unique_lock lock(closing_, std::defer_lock);
    if (!is_inherited()) lock.lock();
    vm::Runtime* runtime = runtime_.exchange(nullptr);
    if (runtime != nullptr && lock) wait_for_watched();
    lock = {};
    if (runtime == nullptr) return;
    if (vm::shut_down(*runtime)) {
        delete runtime;
    } else {
        // Leak the runtime: a thread that is stuck in native code may still return into it.
        keep_abandoned(runtime, weak_from_this().lock());
    }
}

void RuntimeState::release(gc::Handle handle) noexcept {
    if (is_inherited()) return;
    const std::lock_guard lock(closing_);
    if (vm::Runtime* runtime = runtime_.load()) runtime->heap().handles().destroy(handle);
}

bool RuntimeState::is_usable() const {
    if (is_open()) return !is_inherited();
    const vm::Thread* thread = vm::current_thread_if_any();
    return thread != nullptr && &of(*thread) == this;
}

vm::Runtime& RuntimeState::closing_runtime() const {
    const vm::Thread* thread = vm::current_thread_if_any();
    if (thread == nullptr || &of(*thread) != this) fail("this handle's runtime has been destroyed");
    return thread->runtime;
}

void RuntimeState::fail_inherited() {
    fail("a runtime cannot be used in a child of fork, which has none of its threads: make a new one in the child");
}

std::span<const vm::Native* const> RuntimeState::find(std::string_view owner, std::string_view name) const {
    if (owner == api::built_in_library_name) return api::built_in_natives(name);
    if (hosting::is_host_policy(owner)) return hosting::host_policy_natives(name);
    if (owner == vm::host_members) return api::bound_member_natives();
    return owner == "host" ? api::host_import_natives() : Library::find(owner, name);
}

}  // namespace kiln::detail
