#include "backend/x64/encode/common_encodings.hpp"

namespace kiln::backend::x64 {

namespace {

using Kind = Arg::Kind;

enum Rex : unsigned { rex_present = 0x40, rex_wide = 8, rex_reg = 4, rex_index = 2 };

/// The ALU operations with opcodes below 0x40, by the number that bits 3 to 5 of the opcode hold.
enum class Arithmetic : unsigned { add = 0, or_ = 1, and_ = 4, sub = 5, xor_ = 6, cmp = 7 };

constexpr bool fits_i8(int64_t value) { return value == static_cast<int8_t>(value); }

bool is_word(const Arg& arg) { return arg.size == 4 || arg.size == 8; }
bool is_word_register(const Arg& arg) { return arg.is_register() && is_word(arg); }
unsigned width_of(const Arg& arg) { return arg.size == 8 ? unsigned{rex_wide} : 0; }

bool is_plain_memory(const Arg& arg) {
    return arg.kind == Kind::data || (arg.kind == Kind::memory && arg.base != no_register && fits_i32(arg.value));
}

template <class T>
uint8_t* put(uint8_t* out, int64_t value) {
    store_unaligned(out, static_cast<T>(value));
    return out + sizeof(T);
}

/// Writes the REX prefix, if one is needed, and an opcode of one or two bytes.
uint8_t* put_opcode(uint8_t* out, unsigned rex, unsigned opcode) {
    *out = static_cast<uint8_t>(rex_present | rex);
    out += rex != 0;
    if (opcode > 0xFF) out = put<uint8_t>(out, opcode >> 8);
    return put<uint8_t>(out, opcode);
}

/// An instruction with a register in the low bits of its opcode.
uint8_t* put_short(uint8_t* out, unsigned rex, unsigned opcode, Register number) {
    return put_opcode(out, rex | number >> 3, opcode | (number & 7));
}

/// An instruction with a ModRM byte. `middle` is its reg field: a register, or an opcode extension.
uint8_t* put_modrm(uint8_t* out, unsigned rex, unsigned opcode, unsigned middle, const Arg& operand) {
    constexpr unsigned has_sib = 4, no_index_field = 4, relative = 5, direct = 0xC0;
    rex |= middle >> 3 != 0 ? unsigned{rex_reg} : 0;
    unsigned modrm = (middle & 7) << 3;
    if (operand.kind == Kind::data)
        return put<int32_t>(put<uint8_t>(put_opcode(out, rex, opcode), modrm | relative), 0);
    unsigned base = operand.base & 7;
    rex |= operand.base >> 3;
    if (operand.is_register()) return put<uint8_t>(put_opcode(out, rex, opcode), direct | modrm | base);

    bool is_indexed = operand.index != no_register;
    out = put_opcode(out, is_indexed && operand.index >= r8 ? rex | rex_index : rex, opcode);
    unsigned mode = unsigned{operand.value != 0 || base == rbp} + unsigned{!fits_i8(operand.value)};
    out = put<uint8_t>(out, mode << 6 | modrm | (is_indexed ? has_sib : base));
    if (is_indexed) {
        out = put<uint8_t>(out, std::countr_zero(operand.scale) << 6 | (operand.index & 7) << 3 | base);
    } else if (base == rsp) {
        out = put<uint8_t>(out, no_index_field << 3 | base);
    }
    put<int32_t>(out, operand.value);
    return out + size_t{mode} * mode;  // none of the displacement, one byte or four
}

/// Two registers, or a register and memory. `opcode` is that of the form that writes its ModRM operand.
uint8_t* encode_binary(uint8_t* out, unsigned opcode, const Arg& a, const Arg& b) {
    constexpr unsigned to_register = 2;
    bool loads = !b.is_register();
    const Arg& number = loads ? a : b;
    const Arg& other = loads ? b : a;
    if (!is_word_register(number) || !(other.is_register() ? other.size == number.size : is_plain_memory(other)))
        return nullptr;
    return put_modrm(out, width_of(number), loads ? opcode | to_register : opcode, number.base, other);
}

uint8_t* encode_move_immediate(uint8_t* out, const Arg& to, int64_t value) {
    if (!is_word(to)) return nullptr;
    if (to.is_register()) {
        if (to.size == 4 || value >> 32 == 0) return put<int32_t>(put_short(out, 0, 0xB8, to.base), value);
        if (!fits_i32(value)) return put<int64_t>(put_short(out, rex_wide, 0xB8, to.base), value);
    } else if (!is_plain_memory(to) || !fits_i32(value)) {
        return nullptr;
    }
    return put<int32_t>(put_modrm(out, width_of(to), 0xC7, 0, to), value);
}

uint8_t* encode_arithmetic(uint8_t* out, Arithmetic operation, const Arg& a, const Arg& b) {
    auto number = static_cast<unsigned>(operation);
    if (b.kind != Kind::immediate) return encode_binary(out, number << 3 | 1, a, b);
    auto value = static_cast<int32_t>(b.value);
    if (a.size == 1 && is_plain_memory(a) && fits_i8(value))
        return put<int8_t>(put_modrm(out, 0, 0x80, number, a), value);
    if (!is_word(a) || !(a.is_register() || is_plain_memory(a))) return nullptr;
    if (fits_i8(value)) return put<int8_t>(put_modrm(out, width_of(a), 0x83, number, a), value);
    if (a.is(rax)) return put<int32_t>(put_opcode(out, width_of(a), number << 3 | 5), value);
    return put<int32_t>(put_modrm(out, width_of(a), 0x81, number, a), value);
}

uint8_t* encode_shift(uint8_t* out, unsigned extension, const Arg& a, const Arg& count) {
    if (!is_word_register(a) || count.kind != Kind::immediate || static_cast<uint8_t>(count.value) == 1) return nullptr;
    return put<uint8_t>(put_modrm(out, width_of(a), 0xC1, extension, a), count.value);
}

/// A register from memory, by an instruction that has no other form.
uint8_t* encode_load(uint8_t* out, unsigned opcode, const Arg& to, const Arg& from) {
    return is_word_register(to) && is_plain_memory(from) ? put_modrm(out, width_of(to), opcode, to.base, from)
                                                         : nullptr;
}

uint8_t* encode_indirect(uint8_t* out, unsigned extension, const Arg& target) {
    return target.is_register() || is_plain_memory(target) ? put_modrm(out, 0, 0xFF, extension, target) : nullptr;
}

}  // namespace

uint8_t* encode_common(uint8_t* out, Mnemonic mnemonic, const Arg& a, const Arg& b) {
    using enum Mnemonic;
    if (mnemonic == mov)
        return b.kind == Kind::immediate ? encode_move_immediate(out, a, b.value) : encode_binary(out, 0x89, a, b);
    switch (mnemonic) {
    case add: return encode_arithmetic(out, Arithmetic::add, a, b);
    case or_: return encode_arithmetic(out, Arithmetic::or_, a, b);
    case and_: return encode_arithmetic(out, Arithmetic::and_, a, b);
    case sub: return encode_arithmetic(out, Arithmetic::sub, a, b);
    case xor_: return encode_arithmetic(out, Arithmetic::xor_, a, b);
    case cmp: return encode_arithmetic(out, Arithmetic::cmp, a, b);
    case test: return b.is_register() ? encode_binary(out, 0x85, a, b) : nullptr;
    case shl: return encode_shift(out, 4, a, b);
    case shr: return encode_shift(out, 5, a, b);
    case sar: return encode_shift(out, 7, a, b);
    case lea: return encode_load(out, 0x8D, a, b);
    case movzx: return encode_load(out, b.size == 1 ? 0x0FB6 : 0x0FB7, a, b);
    case call: return encode_indirect(out, 2, a);
    case jmp: return encode_indirect(out, 4, a);
    case push: return a.is_register() ? put_short(out, 0, 0x50, a.base) : encode_indirect(out, 6, a);
    case pop: return a.is_register() ? put_short(out, 0, 0x58, a.base) : nullptr;
    case ret: return a.value == 0 ? put<uint8_t>(out, 0xC3) : nullptr;
    case int3: return put<uint8_t>(out, 0xCC);
    default: return nullptr;
    }
}

uint8_t* encode_set_if(uint8_t* out, Cc condition, const Arg& byte) {
    // Without a REX prefix, byte registers 4 to 7 would be ah, ch, dh and bh.
    return put_modrm(out, byte.is_register() && byte.base >= rsp ? unsigned{rex_present} : 0,
                     0x0F90 | static_cast<unsigned>(condition), 0, byte);
}

uint8_t* encode_move_if(uint8_t* out, Cc condition, const Arg& to, const Arg& from) {
    return put_modrm(out, width_of(to), 0x0F40 | static_cast<unsigned>(condition), to.base, from);
}

}  // namespace kiln::backend::x64
