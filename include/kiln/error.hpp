#pragma once

#include <stdexcept>

namespace kiln {

/// The base of every failure that kiln reports. `what()` names the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace kiln
