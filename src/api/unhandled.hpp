#pragma once

#include "api/runtime_state.hpp"

namespace kiln::api {

/// Implements `Options::unhandled_exception`.
void send_unhandled_to(vm::Runtime& runtime, std::function<void(const ScriptError&)> callback);

}  // namespace kiln::api
