#if defined(__x86_64__)

#include <kiln/disassembler.hpp>

#include "ffi/stub_assembler.hpp"
#include "os/unwind_data.hpp"

namespace kiln::ffi {

std::string list_code(std::span<const std::byte> code) {
    const CodeFrame only_frame;
    return x86::disassemble(x86::live_code(code.data(), code.size() - unwind_data_size({&only_frame, 1})));
}

}  // namespace kiln::ffi

#endif
