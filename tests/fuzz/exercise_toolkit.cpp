#include <kiln/assembler.hpp>
#include <kiln/disassembler.hpp>

#include "fuzz/exercise.hpp"
#include "support/error.hpp"

namespace kiln::fuzz {
namespace {

template <class Action>
void allow_refusal(Action action) {
    try {
        action();
    } catch (const InternalError&) {
        throw;
    } catch (const Error&) {
        return;
    }
}

void read_code(x86::Code code, const x86::SymbolResolver* symbols) {
    code.bytes = code.bytes.first(std::min<size_t>(code.bytes.size(), 512));
    x86::disassemble(code, {.symbols = symbols, .show_bytes = true});
    x86::disassemble(code, {.syntax = x86::Syntax::att, .symbols = symbols, .inline_names = true});
    x86::find_targets(code, symbols);
}

}  // namespace

/// The code is made and listed, but never run.
void exercise_x86_text(std::span<const uint8_t> input) {
    allow_refusal([&] {
        x86::Assembler a;
        a.parse({reinterpret_cast<const char*>(input.data()), input.size()});
        std::vector<uint8_t> bytes = a.to_bytes(0x1000);
        read_code({bytes, 0x1000}, nullptr);
        if (bytes.size() < 4096) a.to_function<void(), Abi::win64>({.check_processor = false});
    });
}

void exercise_elf(std::span<const uint8_t> input) {
    allow_refusal([&] {
        x86::ElfFile file(input);
        read_code(file.section(), &file);
        std::vector<x86::ElfFile::Function> functions = file.functions(file.section());
        if (!functions.empty()) read_code(file.symbol(functions.back().name), &file);
    });
}

}  // namespace kiln::fuzz
