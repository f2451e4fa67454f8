#pragma once

// The operands of `Assembler`: `rax`, `42`, `qword[rdi + rcx * 8 + 16]`, `zmm0.mask(k1).zeroing()`.

#include <cstdint>
#include <type_traits>

#include <kiln/error.hpp>

namespace kiln::x86 {

enum class RegisterKind : uint8_t {
    none,
    gp8,
    gp8_high,
    gp16,
    gp32,
    gp64,
    x87,
    mmx,
    xmm,
    ymm,
    zmm,
    tmm,
    mask,
    segment,
    control,
    debug,
    bound,
    rip,
};

struct Operand;

struct Register {
    RegisterKind kind = RegisterKind::none;
    uint8_t number = 0;  ///< As the hardware counts: rax 0, rcx 1, ...

    constexpr explicit operator bool() const { return kind != RegisterKind::none; }
    constexpr bool operator==(const Register&) const = default;

    /// AVX-512's `zmm0{k1}`.
    constexpr Operand mask(Register k) const;
};

/// A place in the code of one `Assembler`, which makes it.
struct Label {
    uint32_t owner = 0;
    uint32_t index = 0;

    constexpr explicit operator bool() const { return owner != 0; }
};

/// What goes between brackets: a sum of registers and numbers, or a label and a number.
struct Address {
    Register base{};
    Register index{};
    uint8_t scale = 0;
    Label label{};
    int64_t displacement = 0;

    constexpr Address() = default;
    constexpr Address(Register reg) : base(reg) {}
    constexpr Address(Label place) : label(place) {}
    constexpr Address(int64_t number) : displacement(number) {}
};

constexpr Address operator*(Register index, int64_t scale) {
    if (scale != 1 && scale != 2 && scale != 4 && scale != 8) throw Error("an index is scaled by 1, 2, 4 or 8");
    Address address;
    address.index = index;
    address.scale = static_cast<uint8_t>(scale);
    return address;
}

constexpr Address operator*(int64_t scale, Register index) { return index * scale; }

constexpr Address operator+(Address sum, Address term) {
    if (sum.base && term.base && !term.index) {
        term.index = term.base;
        term.scale = 1;
        term.base = {};
    }
    if ((sum.base && term.base) || (sum.index && term.index) || (sum.label && term.label)) {
        throw Error("an address has at most one base, one index and one label");
    }
    if (term.base) sum.base = term.base;
    if (term.index) sum.index = term.index;
    if (term.index) sum.scale = term.scale;
    if (term.label) sum.label = term.label;
    sum.displacement = static_cast<int64_t>(static_cast<uint64_t>(sum.displacement) + term.displacement);
    return sum;
}

constexpr Address operator-(Address address, int64_t number) {
    return address + static_cast<int64_t>(0 - static_cast<uint64_t>(number));
}

/// AVX-512's `{rn-sae}`, given as a further operand.
enum class Rounding : uint8_t { sae, nearest, down, up, toward_zero };

struct Operand {
    enum class Kind : uint8_t { none, reg, memory, immediate, label, rounding };

    Kind kind = Kind::none;
    Register reg{};  ///< The register, or a memory operand's segment.
    Register write_mask{};
    bool zeroes = false;
    bool broadcasts = false;
    uint8_t lanes = 0;  ///< Of a broadcast; 0 to infer it.
    uint16_t size = 0;  ///< Of memory, in bytes; 0 to infer it.
    Address address{};  ///< Its displacement is also the value of an immediate.

    constexpr Operand() = default;
    constexpr Operand(Register value) : kind(Kind::reg), reg(value) {}
    constexpr Operand(Label label) : kind(Kind::label), address(label) {}
    constexpr Operand(Rounding mode) : kind(Kind::rounding), address(static_cast<int64_t>(mode)) {}

    template <class T>
    requires std::is_integral_v<T>
    constexpr Operand(T value) : kind(Kind::immediate), address(static_cast<int64_t>(value)) {}

    /// The address of the host's data or function.
    template <class T>
    Operand(T* pointer) : Operand(reinterpret_cast<uintptr_t>(pointer)) {}

    /// `qword[0x28].segment(fs)`.
    constexpr Operand segment(Register value) const {
        if (kind != Kind::memory) throw Error("only memory has a segment");
        Operand result = *this;
        result.reg = value;
        return result;
    }

    constexpr Operand mask(Register k) const {
        Operand result = *this;
        result.write_mask = k;
        return result;
    }

    /// `{z}`.
    constexpr Operand zeroing() const {
        Operand result = *this;
        result.zeroes = true;
        return result;
    }

    /// `{1to16}`.
    constexpr Operand broadcast(uint8_t count = 0) const {
        Operand result = *this;
        result.broadcasts = true;
        result.lanes = count;
        return result;
    }
};

constexpr Operand Register::mask(Register k) const { return Operand(*this).mask(k); }

/// Makes memory operands of one size. `ptr` leaves the size to the instruction.
struct MemorySize {
    uint16_t bytes = 0;

    constexpr Operand operator[](Address address) const {
        Operand operand;
        operand.kind = Operand::Kind::memory;
        operand.size = bytes;
        operand.address = address;
        return operand;
    }
};

inline constexpr MemorySize ptr{0}, byte{1}, word{2}, dword{4}, qword{8}, tbyte{10};
inline constexpr MemorySize xmmword{16}, ymmword{32}, zmmword{64};

// clang-format off
#define KILN_FOUR(kind, first, a, b, c, d)                                                             \
    inline constexpr Register a{RegisterKind::kind, (first)}, b{RegisterKind::kind, (first) + 1},    \
                              c{RegisterKind::kind, (first) + 2}, d{RegisterKind::kind, (first) + 3};
#define KILN_EIGHT(kind, first, a, b, c, d, e, f, g, h) \
    KILN_FOUR(kind, first, a, b, c, d) KILN_FOUR(kind, (first) + 4, e, f, g, h)
#define KILN_NUMBERED(kind, r) KILN_EIGHT(kind, 0, r##0, r##1, r##2, r##3, r##4, r##5, r##6, r##7)
#define KILN_VECTORS(r)                                                        \
    KILN_NUMBERED(r, r)                                                        \
    KILN_EIGHT(r, 8, r##8, r##9, r##10, r##11, r##12, r##13, r##14, r##15)     \
    KILN_EIGHT(r, 16, r##16, r##17, r##18, r##19, r##20, r##21, r##22, r##23)  \
    KILN_EIGHT(r, 24, r##24, r##25, r##26, r##27, r##28, r##29, r##30, r##31)

KILN_EIGHT(gp64, 0, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi)
KILN_EIGHT(gp64, 8, r8, r9, r10, r11, r12, r13, r14, r15)
KILN_EIGHT(gp32, 0, eax, ecx, edx, ebx, esp, ebp, esi, edi)
KILN_EIGHT(gp32, 8, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d)
KILN_EIGHT(gp16, 0, ax, cx, dx, bx, sp, bp, si, di)
KILN_EIGHT(gp16, 8, r8w, r9w, r10w, r11w, r12w, r13w, r14w, r15w)
KILN_EIGHT(gp8, 0, al, cl, dl, bl, spl, bpl, sil, dil)
KILN_EIGHT(gp8, 8, r8b, r9b, r10b, r11b, r12b, r13b, r14b, r15b)
KILN_FOUR(gp8_high, 0, ah, ch, dh, bh)
KILN_FOUR(segment, 0, es, cs, ss, ds)
KILN_VECTORS(xmm)
KILN_VECTORS(ymm)
KILN_VECTORS(zmm)
KILN_NUMBERED(x87, st)
KILN_NUMBERED(mmx, mm)
KILN_NUMBERED(tmm, tmm)
KILN_NUMBERED(mask, k)
inline constexpr Register fs{RegisterKind::segment, 4}, gs{RegisterKind::segment, 5}, rip{RegisterKind::rip, 0};

#undef KILN_VECTORS
#undef KILN_NUMBERED
#undef KILN_EIGHT
#undef KILN_FOUR
// clang-format on

}  // namespace kiln::x86
