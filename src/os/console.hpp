#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

// A command's arguments and output are UTF-8 on every system.

namespace kiln {

/// Takes the parameters of `main`, and drops the program's name. Also makes the standard streams pass bytes unchanged.
std::vector<std::string> start_command(int count, char** words);

/// `stream` is `stdout` or `stderr`.
void write_text(std::FILE* stream, std::string_view text);

}  // namespace kiln
