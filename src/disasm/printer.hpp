#pragma once

#include <kiln/disassembler.hpp>

#include "disasm/decoder.hpp"
#include "disasm/line_buffer.hpp"

namespace kiln::disasm {

/// Writes one instruction as text. What both syntaxes share is in printer.cpp.
class Printer {
public:
    Printer(const x86::Code& code, const x86::ListingOptions& options, LineBuffer& out, LineBuffer& comment)
        : code_(code), options_(options), out_(out), comment_(comment) {}

    void print(const Decoded& decoded, uint64_t address, std::string_view mnemonic);
    void label(uint64_t address);

private:
    using Operand = ZydisDecodedOperand;
    using Kind = x86::Reference::Kind;

    /// The operands to show, in Intel's order.
    struct Shown {
        const Operand* items[ZYDIS_MAX_OPERAND_COUNT_VISIBLE];
        int count = 0;
        int rounding_at = -1;  ///< How many come before `{rn-sae}`, if there is one.
    };

    const ZydisDecodedInstruction& info() const { return decoded_->info; }
    static uint8_t scale_of(const ZydisDecodedOperandMem& memory) {
        return memory.type == ZYDIS_MEMOP_TYPE_MIB || memory.scale == 0 ? 1 : memory.scale;
    }
    bool att() const { return options_.syntax == x86::Syntax::att; }
    Shown shown_operands() const;

    void intel(std::string_view mnemonic, const Shown& shown);
    void intel_operand(const Operand& operand);
    void intel_memory(const Operand& operand);
    void att(std::string_view mnemonic, const Shown& shown);
    void att_mnemonic(std::string_view mnemonic, const Shown& shown);
    void att_operand(const Operand& operand);
    void att_memory(const Operand& operand);

    void prefixes();
    void reg(ZydisRegister reg);
    void segment(const Operand& operand);
    void immediate(const Operand& operand);
    void branch_target();
    void mask();
    void broadcast();
    void rounding();

    /// Writes `lead` and then a label or name for a memory operand's displacement; false if it stays a number.
    bool named_displacement(const Operand& operand, std::string_view lead);
    void absolute_address(const Operand& operand);
    std::string resolve(Kind kind, uint64_t value, uint8_t offset, std::string_view base = {}) const;
    bool inside(uint64_t address) const { return address - code_.address < code_.bytes.size(); }
    bool is_unlinked(uint8_t offset) const {
        return options_.symbols && options_.symbols->is_unlinked(address_ + offset);
    }
    void start_remark();
    void remark(std::string_view name);

    x86::Code code_;
    x86::ListingOptions options_;
    LineBuffer& out_;
    LineBuffer& comment_;
    const Decoded* decoded_ = nullptr;
    uint64_t address_ = 0;
};

}  // namespace kiln::disasm
