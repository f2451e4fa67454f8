#pragma once

#include "corelib/natives.hpp"

namespace kiln::corelib {

/// Whether initialising this class is what sets `AppContext` up.
bool marks_app_context(Type* type);

/// Gives `AppContext` its properties. That runs dozens of methods, so it waits until one is asked for.
void set_up_app_context(Thread& thread, Type* marker);

}  // namespace kiln::corelib
