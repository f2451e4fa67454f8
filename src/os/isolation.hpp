#pragma once

#include <functional>
#include <string>

namespace kiln {

/// Runs `body` in a copy of this process, and returns the bytes that it returns. If it throws, faults, exits or
/// outlasts `seconds`, throws `Error`; `subject` ("the snippet") starts the message. On Windows it runs on
/// a thread of this process instead, so what it writes stays written, and an exit is real.
std::string run_isolated(std::string_view subject, double seconds, const std::function<std::string()>& body);

/// For code that no exception can pass through. Makes the `run_isolated` around it throw this message; where there is
/// none, prints it and aborts.
[[noreturn]] void give_up(const char* message);

}  // namespace kiln
