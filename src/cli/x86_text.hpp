#pragma once

#include <kiln/disassembler.hpp>
#include <string_view>

namespace kiln::cli {

/// The same in a listing and in JSON.
inline std::string_view kind_name(x86::Target::Kind kind) {
    constexpr std::string_view names[] = {"call", "jump", "indirect_call", "indirect_jump"};
    return names[static_cast<int>(kind)];
}

}  // namespace kiln::cli
