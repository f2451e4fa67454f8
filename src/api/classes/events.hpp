#pragma once

#include "api/classes/instances.hpp"

// The events of bound types. Their handlers stay on the managed heap, so that the collector sees any cycle.

namespace kiln::detail {

struct EventSource {
    std::shared_ptr<RuntimeState> state;
    const api::BoundMember* member;  ///< Valid while the runtime is open.
};

}  // namespace kiln::detail

namespace kiln::api {

/// The body of `+=` and `-=`. `wrapper` is null for a static event.
void change_handlers(vm::Thread& thread, Wrapper* wrapper, vm::Object* handler, const BoundMember* event,
                     intptr_t adds);

}  // namespace kiln::api
