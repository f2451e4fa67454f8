#pragma once

#include "corelib/natives.hpp"

namespace kiln::corelib {

/// Whether this is the marker class whose initialisation sets up `AppContext`.
bool marks_app_context(Type* type);

/// Fills in `AppContext`'s properties. That runs dozens of methods, so it is delayed until a property is requested.
void set_up_app_context(Thread& thread, Type* marker);

}  // namespace kiln::corelib
