#pragma once

namespace kiln {

/// `start_process` sets this variable, and gives the child a hidden console. The kiln command then switches that
/// console to UTF-8, whose code page is also what a program's redirected output is written in.
inline constexpr char own_console_variable[] = "KILN_OWN_CONSOLE";

}  // namespace kiln
