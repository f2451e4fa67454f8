#pragma once

#include <map>
#include <mutex>

#include "backend/target.hpp"

namespace kiln::backend {

/// A small C function for each vector operation that has been asked for. Thread-safe.
class VectorRoutines {
public:
    ir::VectorRoutine find(const ir::VectorOperation& operation, const Stubs& stubs);

private:
    std::mutex mutex_;
    std::map<ir::VectorOperation, code::OwnedBlock> routines_;
};

}  // namespace kiln::backend
