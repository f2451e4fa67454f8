#include "os/console.hpp"

#include <algorithm>

namespace kiln {

std::vector<std::string> start_command(int count, char** words) { return {words + std::min(count, 1), words + count}; }

void write_text(std::FILE* stream, std::string_view text) { std::fwrite(text.data(), 1, text.size(), stream); }

}  // namespace kiln
