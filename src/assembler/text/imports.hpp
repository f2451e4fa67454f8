#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln::assembler {

/// The address of a symbol of the process, or of a library that a compiler would link by itself.
std::optional<int64_t> find_import(std::string_view name);

}  // namespace kiln::assembler
