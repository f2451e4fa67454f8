#pragma once

// GNU binutils and the C library, as references for x86 text.

#include <kiln/disassembler.hpp>
#include <string>
#include <vector>

#include "os/files.hpp"
#include "os/loaded_code.hpp"
#include "os/subprocess.hpp"

namespace kiln::test {

using Bytes = std::vector<uint8_t>;

inline Bytes from_hex(std::string hex) {
    std::erase(hex, ' ');
    Bytes bytes;
    for (size_t i = 0; i < hex.size(); i += 2) bytes.push_back(std::stoi(hex.substr(i, 2), nullptr, 16));
    return bytes;
}

inline std::string libc_path() {
    return module_containing(reinterpret_cast<uintptr_t>(find_global_symbol("fputws")))->path;
}

inline std::string output_of(const std::vector<std::string>& command) {
    ProcessResult result = run_process(command);
    if (result.status != 0) throw Error(command[0] + " failed: " + result.output.substr(0, 2000));
    return result.output;
}

/// An object file made by GNU as, or with `link_options` a linked one.
class GnuObject {
public:
    explicit GnuObject(const std::string& text, int bits = 64, std::vector<std::string> link_options = {}) {
        std::string source = directory_.path() + "/code.s";
        files::write(source, text + '\n');
        output_of({"as", "--" + std::to_string(bits), source, "-o", path_});
        if (link_options.empty()) return;
        link_options.insert(link_options.begin(),
                            {"ld", "-m", bits == 64 ? "elf_x86_64" : "elf_i386", path_, "-o", path_ + ".out"});
        output_of(link_options);
        path_ += ".out";
    }

    const std::string& path() const { return path_; }

    Bytes text() const {
        x86::ElfFile file(path_);
        return {file.section().bytes.begin(), file.section().bytes.end()};
    }

private:
    files::TemporaryDirectory directory_;
    std::string path_ = directory_.path() + "/code.o";
};

/// The message of the `Error` that `action` throws.
template <class Action>
std::string error_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

inline std::string first_instruction(std::span<const uint8_t> bytes, uint64_t address = 0) {
    x86::Disassembler disassembler({bytes, address});
    x86::Instruction instruction;
    disassembler.next(instruction);
    return std::string(instruction.text);
}

}  // namespace kiln::test
