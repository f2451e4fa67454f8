#include <kiln/assembler.hpp>
#include <kiln/disassembler.hpp>

#include "abi/placement.hpp"
#include "fuzz/exercise.hpp"
#include "support/error.hpp"

namespace kiln::fuzz {
namespace {

void read_code(x86::Code code, const x86::SymbolResolver* symbols) {
    code.bytes = code.bytes.first(std::min<size_t>(code.bytes.size(), 512));
    x86::disassemble(code, {.symbols = symbols, .show_bytes = true});
    x86::disassemble(code, {.syntax = x86::Syntax::att, .symbols = symbols, .inline_names = true});
    x86::find_targets(code, symbols);
}

/// The pieces must lie inside the value, or the stubs that are made from them would reach beyond it.
void check_placement(const abi::Type& type, const abi::ValuePlacement& value, const abi::Placement& call, Abi abi) {
    abi::describe(value, abi);
    uint32_t covered = 0;
    for (const abi::Piece& piece : value.pieces) {
        KILN_CHECK(piece.offset <= covered);
        KILN_CHECK(piece.location.bank != abi::Bank::stack || piece.location.index + piece.size <= call.stack_bytes);
        covered = piece.offset + piece.size;
    }
    KILN_CHECK(covered == (value.indirect ? abi::pointer_size(abi) : type.size));
}

void place_signature(std::string_view text, Abi abi) {
    abi::Signature signature = abi::Signature::parse(text, abi);
    abi::Placement call = abi::place(signature);
    check_placement(signature.result, call.result, call, abi);
    KILN_CHECK(call.parameters.size() == signature.parameters.size());
    for (size_t i = 0; i < call.parameters.size(); ++i) {
        check_placement(signature.parameters[i], call.parameters[i], call, abi);
    }
}

std::string_view as_text(std::span<const uint8_t> input) {
    return {reinterpret_cast<const char*>(input.data()), input.size()};
}

}  // namespace

void exercise_signature(std::span<const uint8_t> input) {
    Outcomes().attempt([&] {
        for (Abi abi : {Abi::sysv, Abi::win64, Abi::aarch64, Abi::arm32_hard_float, Abi::arm32_soft_float}) {
            place_signature(as_text(input), abi);
        }
    });
}

/// The code is made and listed, but never run.
void exercise_x86_text(std::span<const uint8_t> input) {
    Outcomes().attempt([&] {
        x86::Assembler a;
        a.parse(as_text(input));
        std::vector<uint8_t> bytes = a.to_bytes(0x1000);
        read_code({bytes, 0x1000}, nullptr);
        if (bytes.size() < 4096) a.to_function<void(), Abi::win64>({.check_processor = false});
    });
}

void exercise_elf(std::span<const uint8_t> input) {
    Outcomes().attempt([&] {
        x86::ElfFile file(input);
        read_code(file.section(), &file);
        std::vector<x86::ElfFile::Function> functions = file.functions(file.section());
        if (!functions.empty()) read_code(file.symbol(functions.back().name), &file);
    });
}

}  // namespace kiln::fuzz
