#pragma once

#include <cstdint>
#include <memory>

#include "os/stream.hpp"

// How a debugger reaches a process on the same machine. It uses no network and leaves no file, and each side accepts
// only a process of its own user.

namespace kiln {

/// How many listeners a process can have.
inline constexpr unsigned most_debug_listeners = 1024;

class DebugListener {
public:
    /// Takes the lowest number that is free in this process. Throws if the system refuses.
    static std::unique_ptr<DebugListener> open();
    virtual ~DebugListener() = default;

    /// Waits for a client. Null once `close` has been called.
    virtual std::unique_ptr<Stream> accept() = 0;
    /// Any thread may call it.
    virtual void close() = 0;
};

/// Connects to the process's listener that has the lowest number from `first` on. Null if it has none for this user.
std::unique_ptr<Stream> connect_to_debuggee(uint32_t process, unsigned first);

}  // namespace kiln
