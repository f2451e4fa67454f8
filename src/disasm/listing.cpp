#include <kiln/disassembler.hpp>
#include <optional>

#include "disasm/arm64/printer.hpp"
#include "disasm/printer.hpp"

namespace kiln::x86 {

using disasm::Decoded;

struct Disassembler::State {
    State(const Code& code, const ListingOptions& options)
        : code(code), options(options), decoder(code.bits), printer(code, options, line, comment) {
        if (code.processor == Processor::arm64) arm64.emplace(code, options, line, comment);
    }

    /// The instruction's length and mnemonic; one byte and no mnemonic if there is no instruction.
    std::pair<size_t, std::string_view> decode(std::span<const uint8_t> bytes) {
        if (arm64) return {bytes.size() < disasm::arm64::instruction_size ? 1 : disasm::arm64::instruction_size, {}};
        if (bytes[0] == disasm::fwait_opcode && decoder.decode(bytes.subspan(1), decoded)) {
            for (const disasm::WaitingForm& form : disasm::waiting_forms) {
                if (form.without_wait == decoded.info.mnemonic) return {decoded.info.length + 1, form.name};
            }
        }
        if (!decoder.decode(bytes, decoded)) return {1, {}};
        return {decoded.info.length, disasm::mnemonic_name(decoded.info.mnemonic)};
    }

    void put_margin(const Instruction& instruction) {
        const size_t bytes_column_width = arm64 ? 10 : 22;
        printer.label(instruction.address);
        line.put(": ");
        if (!options.show_bytes) return;
        size_t text_column = line.size() + bytes_column_width;
        for (uint8_t byte : instruction.bytes) line.put_hex(byte, 2);
        line.put("  ");
        line.pad_to(text_column);
    }

    void put_data(uint8_t byte) {
        line.put(arm64 || options.syntax == Syntax::att ? ".byte 0x" : "db 0x");
        line.put_hex(byte, 2);
    }

    Code code;
    ListingOptions options;
    disasm::Decoder decoder;
    disasm::LineBuffer line;
    disasm::LineBuffer comment;
    disasm::Printer printer;
    std::optional<disasm::arm64::Printer> arm64;
    Decoded decoded;
    size_t offset = 0;
};

Disassembler::Disassembler(const Code& code, const ListingOptions& options)
    : state_(std::make_unique<State>(code, options)) {}
Disassembler::Disassembler(Disassembler&&) noexcept = default;
Disassembler& Disassembler::operator=(Disassembler&&) noexcept = default;
Disassembler::~Disassembler() = default;

bool Disassembler::next(Instruction& instruction) {
    State& state = *state_;
    std::span<const uint8_t> rest = state.code.bytes.subspan(state.offset);
    if (rest.empty()) return false;
    auto [length, mnemonic] = state.decode(rest);
    instruction.address = state.code.address + state.offset;
    instruction.bytes = rest.first(length);
    state.offset += length;

    state.line.clear();
    state.comment.clear();
    state.put_margin(instruction);
    size_t text_start = state.line.size();
    if (state.arm64 && length > 1) {
        state.arm64->print(state.offset - length);
    } else if (mnemonic.empty()) {
        state.put_data(rest[0]);
    } else {
        size_t wait_length = length - state.decoded.info.length;
        state.printer.print(state.decoded, instruction.address + wait_length, mnemonic);
    }
    size_t text_end = state.line.size();

    instruction.comment = state.comment.view();
    if (!instruction.comment.empty()) {
        state.line.put(state.arm64 ? "  // " : "  # ");
        state.line.put_name(instruction.comment);
    }
    instruction.line = state.line.view();
    instruction.text = instruction.line.substr(text_start, text_end - text_start);
    return true;
}

std::string disassemble(const Code& code, const ListingOptions& options) {
    constexpr size_t typical_text_per_byte = 8;
    std::string listing;
    listing.reserve(code.bytes.size() * typical_text_per_byte);
    Disassembler disassembler(code, options);
    for (Instruction instruction; disassembler.next(instruction);) {
        listing += instruction.line;
        listing += '\n';
    }
    return listing;
}

}  // namespace kiln::x86
