#if defined(__x86_64__)

#include <kiln/disassembler.hpp>

#include "ffi/stub_assembler.hpp"

namespace kiln::ffi {

std::string list_code(std::span<const std::byte> code) {
    return x86::disassemble(x86::live_code(code.data(), code.size()));
}

}  // namespace kiln::ffi

#endif
