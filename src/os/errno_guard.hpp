#pragma once

#include <cerrno>

namespace kiln {

/// Puts `errno` back. Managed code reads it some calls after the one that set it, so the runtime's own work in between
/// must leave no trace.
class ErrnoGuard {
public:
    ErrnoGuard() = default;
    ErrnoGuard(const ErrnoGuard&) = delete;
    ErrnoGuard& operator=(const ErrnoGuard&) = delete;
    ~ErrnoGuard() { errno = saved_; }

private:
    int saved_ = errno;
};

}  // namespace kiln
