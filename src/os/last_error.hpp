#pragma once

#include <cstdint>

namespace kiln {

/// The code that the last failed system call left on this thread, which `Marshal.GetLastSystemError` reads too.
int32_t last_system_error();
void set_last_system_error(int32_t code);

/// Restores the last system error at the end of a scope. Managed code reads it some calls after the one that set it, so
/// the runtime's own work in between must not change it.
class LastErrorGuard {
public:
    LastErrorGuard() = default;
    LastErrorGuard(const LastErrorGuard&) = delete;
    LastErrorGuard& operator=(const LastErrorGuard&) = delete;
    ~LastErrorGuard() { set_last_system_error(saved_); }

private:
    int32_t saved_ = last_system_error();
};

}  // namespace kiln
