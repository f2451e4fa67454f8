#pragma once

#include <Zydis/Decoder.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace kiln::disasm {

/// Where control goes after an instruction.
enum class Flow : uint8_t {
    next,
    call,
    branch,  ///< To its target or onward.
    jump,
    leave,  ///< A return.
    trap,
};

struct Decoded {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    /// The operands that assembly text shows, and the mask of an EVEX instruction.
    std::span<const ZydisDecodedOperand> visible() const { return {operands, info.operand_count_visible}; }
    /// Only after `Decoder::decode_fully`.
    std::span<const ZydisDecodedOperand> all() const { return {operands, info.operand_count}; }

    Flow flow() const;

    /// The destination of a direct branch at `address`.
    std::optional<uint64_t> branch_target(uint64_t address) const;

    /// The address of a memory operand that depends on no register but the instruction pointer.
    std::optional<uint64_t> fixed_address(const ZydisDecodedOperand& operand, uint64_t address) const;
};

class Decoder {
public:
    /// Throws `Error` unless `bits` is 32 or 64.
    explicit Decoder(int bits = 64);

    /// False if the bytes do not start with a whole instruction.
    bool decode(std::span<const uint8_t> bytes, Decoded& out) const { return decode(bytes, out, false); }
    /// Also decodes the operands that an instruction implies.
    bool decode_fully(std::span<const uint8_t> bytes, Decoded& out) const { return decode(bytes, out, true); }

private:
    bool decode(std::span<const uint8_t> bytes, Decoded& out, bool hidden) const;

    ZydisDecoder decoder_;
};

/// The spelling that compilers use: `jne`, where Zydis says `jnz`.
std::string_view mnemonic_name(ZydisMnemonic mnemonic);
std::string_view register_name(ZydisRegister reg);

/// True for an instruction that takes an address, not what is there, so that a size would mean nothing.
bool ignores_memory_size(ZydisMnemonic mnemonic);

/// `qword` for 8; empty for a size that has no keyword.
std::string_view size_keyword(unsigned bytes);

/// `fstsw` is written as one instruction but encoded as `fwait`, `fnstsw`.
struct WaitingForm {
    std::string_view name;
    ZydisMnemonic without_wait;
};

inline constexpr uint8_t fwait_opcode = 0x9b;
inline constexpr WaitingForm waiting_forms[] = {
    {"fclex", ZYDIS_MNEMONIC_FNCLEX}, {"finit", ZYDIS_MNEMONIC_FNINIT},   {"fsave", ZYDIS_MNEMONIC_FNSAVE},
    {"fstcw", ZYDIS_MNEMONIC_FNSTCW}, {"fstenv", ZYDIS_MNEMONIC_FNSTENV}, {"fstsw", ZYDIS_MNEMONIC_FNSTSW},
};

}  // namespace kiln::disasm
