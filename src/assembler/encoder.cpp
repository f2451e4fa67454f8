// Zydis encodes only a request that spells out every detail. This file finds the details that assembly leaves unsaid.

#include "assembler/encoder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "assembler/registers.hpp"
#include "disasm/decoder.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using x86::Operand;
using Extra = Spelling::Extra;

struct BroadcastMode {
    uint8_t lanes;
    ZydisBroadcastMode mode;
};

constexpr BroadcastMode broadcast_modes[] = {
    {2, ZYDIS_BROADCAST_MODE_1_TO_2},   {4, ZYDIS_BROADCAST_MODE_1_TO_4},   {8, ZYDIS_BROADCAST_MODE_1_TO_8},
    {16, ZYDIS_BROADCAST_MODE_1_TO_16}, {32, ZYDIS_BROADCAST_MODE_1_TO_32},
};

bool is_vector_prefix(uint8_t byte) { return byte == 0x62 || byte == 0xc4 || byte == 0xc5; }

bool is_absolute(const x86::Address& address) { return !address.base && !address.index; }

ZydisEncoderOperand convert(const Operand& operand) {
    ZydisEncoderOperand result{};
    const x86::Address& address = operand.address;
    if (operand.kind == Kind::reg) {
        result.type = ZYDIS_OPERAND_TYPE_REGISTER;
        result.reg.value = to_zydis(operand.reg);
    } else if (operand.kind == Kind::memory) {
        result.type = ZYDIS_OPERAND_TYPE_MEMORY;
        result.mem = {to_zydis(address.base), to_zydis(address.index), address.scale, address.displacement,
                      operand.size};
        // A negative placeholder stops Zydis from choosing the slow `moffs` form with an address-size prefix.
        if (is_absolute(address) && fits_i32(address.displacement)) result.mem.displacement = INT32_MIN;
    } else {
        result.type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
        result.imm.s = address.displacement;
    }
    return result;
}

void choose_branch_form(const Statement& statement, ZydisEncoderRequest& request) {
    ZydisMnemonic mnemonic = statement.mnemonic();
    const Operand& first = statement.operands[0];
    if (is_direct_branch(statement)) {
        request.operands[0].imm.s = 0;
        bool only_long = mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_XBEGIN;
        if (mnemonic == ZYDIS_MNEMONIC_XBEGIN) request.operand_size_hint = ZYDIS_OPERAND_SIZE_HINT_32;
        if (!only_long) request.branch_width = ZYDIS_BRANCH_WIDTH_8;
    } else if (mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_CALL) {
        Extra extra = statement.spelling.extra;
        bool far = extra == Extra::far || extra == Extra::far_64 || first.size == 6 || first.size == 10;
        request.branch_type = far ? ZYDIS_BRANCH_TYPE_FAR : ZYDIS_BRANCH_TYPE_NEAR;
        if (far && mnemonic == ZYDIS_MNEMONIC_RET) {
            request.branch_width = extra == Extra::far_64 ? ZYDIS_BRANCH_WIDTH_64 : ZYDIS_BRANCH_WIDTH_32;
        }
    } else if (mnemonic == ZYDIS_MNEMONIC_PUSH && first.kind == Kind::immediate && first.size == 2) {
        request.operand_size_hint = ZYDIS_OPERAND_SIZE_HINT_16;
    }
}

/// Tries the requests that one statement could stand for.
class Search {
public:
    explicit Search(const Statement& statement)
        : statement_(statement), memory_(statement.find(Kind::memory)), evex_only_(statement.is_evex_only()) {
        constexpr auto unless_asked = static_cast<ZydisEncodableEncoding>(ZYDIS_ENCODABLE_ENCODING_MVEX - 1);
        request_.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
        request_.mnemonic = statement.mnemonic();
        request_.prefixes = statement.prefixes.attributes;
        request_.allowed_encodings = statement.prefixes.encoding ? statement.prefixes.encoding : unless_asked;
        if (evex_only_) request_.allowed_encodings = ZYDIS_ENCODABLE_ENCODING_EVEX;
        for (const Operand& operand : statement.list()) request_.operands[request_.operand_count++] = convert(operand);
        request_.evex.zeroing_mask = statement.operands[0].zeroes;
        if (statement.rounding) {
            request_.evex.sae = true;
            request_.evex.rounding = static_cast<ZydisRoundingMode>(*statement.rounding);
        }
        choose_branch_form(statement, request_);
    }

    std::optional<Encoding> run() {
        if (!memory_ || !memory_->broadcasts) return try_immediates() ? std::optional(encoding_) : std::nullopt;
        std::optional<Encoding> found;
        for (auto [lanes, mode] : broadcast_modes) {
            request_.evex.broadcast = mode;
            if ((memory_->lanes != 0 && memory_->lanes != lanes) || !try_immediates()) continue;
            if (found) fail("the broadcast could fill several numbers of lanes: say which, as in {{1to{}}}", lanes);
            found = encoding_;
        }
        return found;
    }

private:
    /// Zydis wants an immediate as signed or as unsigned, by instruction; people write either.
    bool try_immediates() {
        if (try_forms(request_)) return true;
        if (statement_.count == 0 || statement_.list().back().kind != Kind::immediate) return false;
        ZydisEncoderRequest request = request_;
        int64_t& value = request.operands[request.operand_count - 1].imm.s;
        const Operand& first = statement_.operands[0];
        unsigned bits = 8 * (first.kind == Kind::reg ? size_of(first.reg) : first.size);
        if (value >= INT8_MIN && value < 0) {
            value &= 0xff;
            required_immediate_bits_ = 8;
        } else if (bits != 0 && bits < 64 && value >> (bits - 1) == 1) {
            value -= int64_t{1} << bits;
        } else {
            return false;
        }
        return try_forms(request);
    }

    bool try_forms(const ZydisEncoderRequest& request) {
        if (!statement_.operands[0].write_mask && attempt(request)) return true;
        return try_register_in_immediate(request) || try_with_mask(request);
    }

    /// Four-operand VEX and XOP forms keep one of their registers in an immediate byte.
    bool try_register_in_immediate(const ZydisEncoderRequest& plain) {
        if (plain.operand_count < 4 || evex_only_) return false;
        for (int position : {3, 2}) {
            ZydisEncoderRequest request = plain;
            request.operands[position].reg.is4 = true;
            if (attempt(request)) return true;
        }
        return false;
    }

    /// Most EVEX forms have a mask as their second operand, even when it is k0.
    bool try_with_mask(ZydisEncoderRequest request) {
        if (request.operand_count == 0 || request.operand_count == ZYDIS_ENCODER_MAX_OPERANDS) return false;
        if (!(request.allowed_encodings & ZYDIS_ENCODABLE_ENCODING_EVEX)) return false;
        request.allowed_encodings = ZYDIS_ENCODABLE_ENCODING_EVEX;
        ZydisEncoderOperand* end = request.operands + request.operand_count++;
        std::move_backward(request.operands + 1, end, end + 1);
        x86::Register mask = statement_.operands[0].write_mask;
        request.operands[1] = convert(mask ? mask : x86::k0);
        return attempt(request);
    }

    bool attempt(const ZydisEncoderRequest& request) {
        ZyanUSize length = ZYDIS_MAX_INSTRUCTION_LENGTH;
        if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, encoding_.bytes, &length))) return false;
        encoding_.length = static_cast<uint8_t>(length);
        bool plain = !memory_ && required_immediate_bits_ == 0 && !is_vector_prefix(encoding_.bytes[0]);
        return plain || verify();
    }

    /// Zydis overlooks a few mismatches, such as the size of some memory operands, so read back what it made.
    bool verify() {
        disasm::Decoded decoded;
        if (!disasm::Decoder().decode({encoding_.bytes, encoding_.length}, decoded)) return false;
        const ZydisDecodedInstruction& info = decoded.info;
        if (required_immediate_bits_ != 0 && info.raw.imm[0].size != required_immediate_bits_) return false;
        size_t written = 0;
        for (const ZydisDecodedOperand& operand : decoded.visible()) {
            written += operand.encoding != ZYDIS_OPERAND_ENCODING_MASK;
            bool accessed = operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
                            operand.mem.type != ZYDIS_MEMOP_TYPE_MIB;
            if (accessed && (!memory_ || operand.size / 8 != memory_->size)) return false;
        }
        if (written != statement_.count) return false;
        if (memory_ && is_absolute(memory_->address) && fits_i32(memory_->address.displacement)) {
            if (info.address_width != 64) return false;
            store_unaligned(encoding_.bytes + info.raw.disp.offset,
                            static_cast<int32_t>(memory_->address.displacement));
        }
        encoding_.displacement_at = info.raw.disp.offset;
        return true;
    }

    const Statement& statement_;
    const Operand* memory_;
    bool evex_only_;
    ZydisEncoderRequest request_{};
    unsigned required_immediate_bits_ = 0;
    Encoding encoding_;
};

/// Zydis has no one-operand `nop`. It is encoded like `cmovo eax, X`, but for the opcode.
std::optional<Encoding> encode_long_nop(Statement statement) {
    const Operand operand = statement.operands[0];
    unsigned size = operand.kind == Kind::reg ? size_of(operand.reg) : operand.size;
    statement.spelling = {ZYDIS_MNEMONIC_CMOVO};
    statement.operands[0] = size == 2 ? x86::ax : size == 8 ? x86::rax : x86::eax;
    statement.add(operand);
    std::optional<Encoding> encoding = Search(statement).run();
    if (encoding) std::find(encoding->bytes, encoding->bytes + encoding->length, 0x0f)[1] = 0x1f;
    return encoding;
}

/// The implied size of the memory operand, if there is one.
unsigned usual_size(const Statement& statement) {
    switch (statement.mnemonic()) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_JMP: return 8;
    case ZYDIS_MNEMONIC_NOP: return 4;
    case ZYDIS_MNEMONIC_FLDENV:
    case ZYDIS_MNEMONIC_FNSTENV: return 28;
    case ZYDIS_MNEMONIC_FRSTOR:
    case ZYDIS_MNEMONIC_FNSAVE: return 108;
    case ZYDIS_MNEMONIC_CRC32:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVZX: return 0;
    default: break;
    }
    const Operand* reg = statement.find(Kind::reg);
    if (!reg || disasm::mnemonic_name(statement.mnemonic()).starts_with("vcvt")) return 0;
    bool shift_count = reg->reg == x86::cl && reg != statement.operands;
    return (is_general(reg->reg) || is_vector(reg->reg)) && !shift_count ? size_of(reg->reg) : 0;
}

std::optional<Encoding> encode_with_inferred_size(Statement statement) {
    Operand& memory = *statement.find(Kind::memory);
    memory.size = static_cast<uint16_t>(usual_size(statement));
    if (std::optional<Encoding> encoding = memory.size != 0 ? try_encode(statement) : std::nullopt) return encoding;
    MemorySizes possible = possible_sizes(statement);
    if (possible.count == 0) return std::nullopt;
    if (possible.count > 1 && !disasm::ignores_memory_size(statement.mnemonic())) {
        fail("`{}` needs the size of its memory operand, such as `{}` or `{}`",
             disasm::mnemonic_name(statement.mnemonic()), disasm::size_keyword(possible.sizes[0]),
             disasm::size_keyword(possible.sizes[possible.count - 1]));
    }
    memory.size = possible.sizes[0];
    return try_encode(statement);
}

/// Encodes a constant that needs all 8 bytes, which come last, and then puts the real one there.
Encoding encode_wide(Statement statement) {
    Operand* memory = statement.find(Kind::memory);
    Operand* constant = memory ? memory : statement.find(Kind::immediate);
    if (!constant || !is_absolute(constant->address)) fail("`movabs` takes a 64-bit constant or address");
    int64_t value = std::exchange(constant->address.displacement, INT64_MAX);
    std::optional<Encoding> encoding =
        memory && memory->size == 0 ? encode_with_inferred_size(statement) : try_encode(statement);
    if (!encoding) fail("`movabs` moves a constant to a 64-bit register, or the accumulator to or from an address");
    store_unaligned(encoding->bytes + encoding->length - sizeof value, value);
    return *encoding;
}

void prepend(Encoding& encoding, std::span<const uint8_t> bytes) {
    std::memmove(encoding.bytes + bytes.size(), encoding.bytes, encoding.length);
    std::memcpy(encoding.bytes, bytes.data(), bytes.size());
    encoding.length += static_cast<uint8_t>(bytes.size());
    encoding.displacement_at += static_cast<uint8_t>(bytes.size());
}

}  // namespace

bool takes_branch_target(ZydisMnemonic mnemonic) {
    std::string_view name = disasm::mnemonic_name(mnemonic);
    return name[0] == 'j' || name.starts_with("loop") || name == "call" || name == "xbegin";
}

bool is_direct_branch(const Statement& statement) {
    if (statement.count != 1) return false;
    Kind kind = statement.operands[0].kind;
    return (kind == Kind::label || kind == Kind::immediate) && takes_branch_target(statement.mnemonic());
}

std::optional<Encoding> try_encode(const Statement& statement) {
    if (statement.mnemonic() == ZYDIS_MNEMONIC_NOP && statement.count == 1) return encode_long_nop(statement);
    std::optional<Encoding> encoding = Search(statement).run();
    // 90 is `nop`, which unlike `xchg eax, eax` leaves the upper half of rax alone.
    bool false_nop = encoding && encoding->bytes[0] == 0x90 && statement.mnemonic() == ZYDIS_MNEMONIC_XCHG;
    return false_nop ? Encoding{{0x87, 0xc0}, 2} : encoding;
}

MemorySizes possible_sizes(Statement statement) {
    constexpr uint16_t all_sizes[] = {1, 2, 4, 6, 8, 10, 16, 24, 28, 32, 48, 64, 108, 512, 576, 0};
    for (Operand& operand : statement.list()) {
        if (operand.kind == Kind::immediate) operand = 1;  // a large one must not decide the size by accident
    }
    MemorySizes possible;
    for (uint16_t size : all_sizes) {
        statement.find(Kind::memory)->size = size;
        if (possible.count < std::size(possible.sizes) && try_encode(statement))
            possible.sizes[possible.count++] = size;
    }
    return possible;
}

Encoding encode(const Statement& statement) {
    if (statement.find(Kind::label) && !is_direct_branch(statement)) {
        fail("only a branch takes a label: write `[label]` for its contents, with `lea` for its address");
    }
    const Operand* memory = statement.find(Kind::memory);
    std::optional<Encoding> encoding;
    if (statement.spelling.extra == Extra::wide) {
        encoding = encode_wide(statement);
    } else {
        encoding = memory && memory->size == 0 ? encode_with_inferred_size(statement) : try_encode(statement);
    }
    if (!encoding) fail_to_encode(statement);
    if (statement.prefixes.raw_count != 0) prepend(*encoding, {statement.prefixes.raw, statement.prefixes.raw_count});
    if (encoding->length > ZYDIS_MAX_INSTRUCTION_LENGTH) fail("the instruction is longer than 15 bytes");
    if (statement.spelling.extra == Extra::wait) prepend(*encoding, {&disasm::fwait_opcode, 1});
    return *encoding;
}

}  // namespace kiln::assembler
