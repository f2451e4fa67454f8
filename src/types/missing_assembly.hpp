#pragma once

#include "types/errors.hpp"

namespace kiln::types {

/// A reference that was not resolved. Unlike other failures to load, it may succeed later, so nothing may remember it.
class MissingAssembly : public FileNotFoundError {
public:
    using FileNotFoundError::FileNotFoundError;
};

}  // namespace kiln::types
