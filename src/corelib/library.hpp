#pragma once

#include "vm/calls/native.hpp"

namespace kiln::corelib {

/// What .NET 10's CoreLib needs of the runtime. It has no state, so runtimes may share one.
class Library : public vm::Library {
public:
    std::span<const vm::Native* const> find(std::string_view owner, std::string_view name) const override;
    void start(vm::Thread& thread) const final;
    bool prepares_class(vm::Type* type) const final;
    void prepare_class(vm::Thread& thread, vm::Type* type) const final;
    bool finalize_eagerly(vm::Runtime& runtime, vm::Object* object) const final;
    void finalizers_ready(vm::Runtime& runtime) const final;
    bool is_finalizing_elsewhere(vm::Thread& thread) const final;
    void thread_ended(vm::Thread& thread) const final;
    std::unique_ptr<ContextWait> context_wait(vm::Thread& thread) const final;
    Role role_of(vm::Method* method) const final;
    bool may_have_exit_handlers(vm::Runtime& runtime) const final;
    void run_exit_handlers(vm::Thread& thread, void (*run)(vm::Thread&, const std::function<void()>&)) const final;
    void release_script_handles(vm::Thread& thread) const final;
    bool holds_handles(vm::Runtime& runtime) const final;
    void release_all_handles(vm::Thread& thread) const final;
};

/// The instance for a runtime that needs no extra natives.
inline constexpr Library library;

}  // namespace kiln::corelib
