#pragma once

#include "corelib/natives.hpp"

namespace kiln::corelib {

bool is_app_context(Type* type);

/// Gives `AppContext` its properties. That runs dozens of methods, so it waits until one is asked for.
void set_up_app_context(Thread& thread, Type* type);

}  // namespace kiln::corelib
