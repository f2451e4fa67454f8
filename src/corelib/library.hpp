#pragma once

#include "vm/native.hpp"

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
    void thread_ended(vm::Thread& thread) const final;
    bool holds_native_state(vm::Runtime& runtime) const final;
    void release_native_state(vm::Thread& thread) const final;
};

/// For a runtime that needs no natives besides.
inline constexpr Library library;

}  // namespace kiln::corelib
