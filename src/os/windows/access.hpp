#pragma once

// Who may use a file or a pipe.

#include <cstddef>

#include "os/windows/system.hpp"

namespace kiln {

/// The security of a new object that belongs to the process's user, and inherits no rights from its folder.
class UserOnly {
public:
    /// Everyone else gets `rights_of_others`.
    explicit UserOnly(DWORD rights_of_others = 0);
    UserOnly(const UserOnly&) = delete;
    UserOnly& operator=(const UserOnly&) = delete;

    /// If not, `GetLastError` has the reason.
    bool is_valid() const { return is_valid_; }
    SECURITY_ATTRIBUTES* attributes() { return &attributes_; }

private:
    alignas(DWORD) std::byte list_[sizeof(ACL) + 2 * (sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE)];
    SECURITY_DESCRIPTOR descriptor_;
    SECURITY_ATTRIBUTES attributes_{sizeof attributes_, &descriptor_, FALSE};
    bool is_valid_;
};

/// Whether only the process's user, the administrators and the system may change the file.
bool has_only_trusted_writers(const OwnedHandle& file);

}  // namespace kiln
