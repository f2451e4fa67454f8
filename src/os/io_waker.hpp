#pragma once

#include "os/handle.hpp"

namespace kiln {

/// Lets one thread end another's wait for I/O. Each platform has its own calls for such waits, which take an open waker
/// beside what they wait for.
class IoWaker {
public:
    IoWaker() = default;
    IoWaker(const IoWaker&) = delete;
    IoWaker& operator=(const IoWaker&) = delete;
    ~IoWaker();

    /// Must come before any wait or wake. Later calls do nothing. Throws `Error`.
    void open();

    /// Ends the current wait, or the next one if there is none. Any thread may call it.
    void wake() const;

    /// Forgets the wakes so far.
    void reset() const;

    OsHandle handle() const { return handle_; }

private:
    OsHandle handle_ = no_handle;
};

}  // namespace kiln
