#pragma once

#include "corelib/natives.hpp"

namespace kiln::corelib {

/// The class that holds CoreLib's imports from ICU.
bool is_icu_import_class(Type* type);

/// Loads ICU if CoreLib has asked for it.
void load_icu(Thread& thread, Type* imports);

}  // namespace kiln::corelib
