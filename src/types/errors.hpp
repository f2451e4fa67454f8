#pragma once

#include <kiln/error.hpp>

// Loader errors. Each becomes the managed exception of the same name. A malformed image throws `metadata::BadImage`.

namespace kiln::types {

class TypeLoadError : public Error {
public:
    using Error::Error;
};

class FileNotFoundError : public Error {
public:
    using Error::Error;
};

class MissingMethodError : public Error {
public:
    using Error::Error;
};

class MissingFieldError : public Error {
public:
    using Error::Error;
};

/// Several default interface members apply, and none is the most specific.
class AmbiguousImplementationError : public Error {
public:
    using Error::Error;
};

}  // namespace kiln::types
