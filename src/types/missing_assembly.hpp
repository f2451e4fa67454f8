#pragma once

#include "types/errors.hpp"

namespace kiln::types {

/// An assembly reference could not be resolved. Unlike other load failures it may succeed later, so it must not be
/// cached.
class MissingAssembly : public FileNotFoundError {
public:
    using FileNotFoundError::FileNotFoundError;
};

}  // namespace kiln::types
