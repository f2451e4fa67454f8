#pragma once

#include "types/errors.hpp"

namespace kiln::types {

/// An assembly reference could not be resolved. Unlike other load failures it may succeed later, so it must not be
/// cached.
class MissingAssembly : public FileNotFoundError {
public:
    using FileNotFoundError::FileNotFoundError;
};

/// An emitted type has not been created yet. It too may appear later, but the program sees a `TypeLoadException`.
class UncreatedType : public MissingAssembly {
public:
    using MissingAssembly::MissingAssembly;
};

}  // namespace kiln::types
