// The part of Assembler that uses Xbyak.

#include "backend/x64/encode/assembler.hpp"
#include "code/x64_emitter.hpp"
#include "support/error.hpp"

namespace kiln::backend::x64 {

namespace {

/// An `Arg` as whichever class of operand Xbyak asks for. All its register classes have the layout of their base.
class Converted {
public:
    [[gnu::always_inline]] explicit Converted(const Arg& arg) : register_(), immediate_(arg.value), kind_(arg.kind) {
        if (arg.kind == Arg::Kind::reg) new (&register_) Xbyak::Reg(to_register(arg));
        if (arg.kind == Arg::Kind::memory || arg.kind == Arg::Kind::data) make_address(arg);
    }

    template <class T = Xbyak::Operand>
    const T& as() const {
        return *reinterpret_cast<const T*>(&register_);
    }

    const Xbyak::Operand& o() const { return as(); }
    const Xbyak::Reg64& r() const { return as<Xbyak::Reg64>(); }
    const Xbyak::Ymm& x() const { return as<Xbyak::Ymm>(); }
    const Xbyak::Address& m() const { return address_; }
    uint64_t i() const { return immediate_; }
    uint8_t byte() const { return static_cast<uint8_t>(immediate_); }
    bool is_none() const { return kind_ == Arg::Kind::none; }
    bool is_immediate() const { return kind_ == Arg::Kind::immediate; }
    bool is_register() const { return kind_ == Arg::Kind::reg; }

private:
    static Xbyak::Reg to_register(const Arg& arg) {
        using Xbyak::Operand;
        if (arg.base < xmm0) return {arg.base, Operand::REG, arg.size * 8, arg.size == 1 && (arg.base & ~3) == rsp};
        return {arg.base - xmm0, arg.size == 32 ? Operand::YMM : Operand::XMM, arg.size == 32 ? 256 : 128};
    }

    static Xbyak::RegExp to_expression(const Arg& arg) {
        Xbyak::RegExp expression(static_cast<size_t>(arg.value));
        if (arg.base != no_register) expression = Xbyak::RegExp(Xbyak::Reg64(arg.base)) + expression;
        if (arg.index != no_register) expression = expression + Xbyak::RegExp(Xbyak::Reg64(arg.index), arg.scale);
        return expression;
    }

    [[gnu::noinline]] void make_address(const Arg& arg) {
        if (arg.kind == Arg::Kind::data) {
            new (&address_) Xbyak::Address(arg.size * 8U, false, Xbyak::RegRip());
        } else {
            new (&address_) Xbyak::Address(arg.size * 8U, false, to_expression(arg));
        }
    }

    union {
        Xbyak::Reg register_;
        Xbyak::Address address_;
    };
    int64_t immediate_;
    Arg::Kind kind_;
};

}  // namespace

class Assembler::Encoder : public code::X64Emitter {
public:
    using X64Emitter::X64Emitter;

    void encode(Mnemonic mnemonic, const Converted& a, const Converted& b, const Converted& c, const Converted& d) {
        // clang-format off
#define KILN_none(name) name()
#define KILN_i(name) name(static_cast<int>(a.i()))
#define KILN_o(name) name(a.o())
#define KILN_r(name) name(a.r())
#define KILN_oo(name) name(a.o(), b.o())
#define KILN_or(name) name(a.o(), b.r())
#define KILN_oi(name) name(a.o(), b.byte())
#define KILN_o_oi(name) b.is_immediate() ? name(a.o(), b.i()) : name(a.o(), b.o())
#define KILN_shift(name) b.is_immediate() ? name(a.o(), b.byte()) : name(a.o(), cl)
#define KILN_rm(name) name(a.r(), b.m())
#define KILN_ro(name) name(a.r(), b.o())
#define KILN_ror(name) name(a.r(), b.o(), c.r())
#define KILN_rro(name) name(a.r(), b.r(), c.o())
#define KILN_move(name) a.is_register() ? name(a.x(), b.m()) : name(a.m(), b.x())
#define KILN_xo(name) name(a.x(), b.o())
#define KILN_xxo(name) name(a.x(), b.x(), c.o())
#define KILN_xxoi(name) name(a.x(), b.x(), c.o(), d.byte())
#define KILN_xxox(name) name(a.x(), b.x(), c.o(), d.x())
#define KILN_to_integer(name) a.o().isBit(64) ? name(a.r(), b.o()) : name(a.as<Xbyak::Reg32>(), b.o())
#define KILN_special(name) encode_##name(a, b, c)
#define KILN_CASE(operands, name) case Mnemonic::name: return KILN_##operands(name);
        // clang-format on
        switch (mnemonic) {
            KILN_X64_MNEMONICS(KILN_CASE)
        default: break;
        }
        auto op = static_cast<uint16_t>(mnemonic) - static_cast<uint16_t>(Mnemonic::first_vector_op);
        encode(static_cast<ir::x86::Instruction>(op), a, b, c, d);
    }

    void encode(ir::x86::Instruction op, const Converted& a, const Converted& b, const Converted& c,
                const Converted& d) {
        // clang-format off
#define KILN_FORM_unary(name) v##name(a.x(), b.o())
#define KILN_FORM_unary_immediate(name) v##name(a.x(), b.o(), c.byte())
#define KILN_FORM_binary(name) KILN_xxo(v##name)
#define KILN_FORM_commutative(name) KILN_xxo(v##name)
#define KILN_FORM_binary_immediate(name) KILN_xxoi(v##name)
#define KILN_FORM_insert_lane(name) KILN_xxoi(v##name)
#define KILN_FORM_shift(name) c.is_immediate() ? v##name(a.x(), b.o(), c.byte()) : KILN_xxo(v##name)
#define KILN_FORM_byte_shift(name) v##name(a.x(), b.o(), c.byte())
#define KILN_FORM_blend(name) KILN_xxox(v##name)
#define KILN_FORM_multiply_add(name) KILN_xxo(v##name)
#define KILN_FORM_sign_bits(name) v##name(a.r(), b.x())
#define KILN_FORM_extract(name) v##name(a.o(), b.x(), c.byte())
#define KILN_FORM_test(name) KILN_xo(v##name)
#define KILN_FORM_to_integer(name) KILN_to_integer(v##name)
#define KILN_FORM_transfer(name) KILN_special(v##name)
#define KILN_FORM_integers(name) KILN_rro(name)
#define KILN_FORM_checksum(name) KILN_ro(name)
#define KILN_FORM_none(name) KILN_UNREACHABLE()
#define KILN_VECTOR_CASE(form, name) case ir::x86::Instruction::name: return KILN_FORM_##form(name);
        // clang-format on
        switch (op) { KILN_X86_INSTRUCTIONS(KILN_VECTOR_CASE) }
    }

private:
    using In = const Converted&;

    void encode_push(In a, In, In) { a.is_immediate() ? push(static_cast<uint32_t>(a.i())) : push(a.o()); }
    void encode_test(In a, In b, In) { b.is_immediate() ? test(a.o(), b.i()) : test(a.o(), b.r()); }
    void encode_vmovd(In a, In b, In) { a.o().isXMM() ? vmovd(a.x(), b.o()) : vmovd(a.o(), b.x()); }
    void encode_vmovq(In a, In b, In) { a.o().isXMM() ? vmovq(a.x(), b.r()) : vmovq(a.r(), b.x()); }

    void encode_imul(In a, In b, In c) {
        if (b.is_none()) return imul(a.o());
        c.is_none() ? imul(a.r(), b.o()) : imul(a.r(), b.o(), static_cast<int>(c.i()));
    }
};

Assembler::~Assembler() {
    if (encoder_ != nullptr) encoder_->~Encoder();
}

void Assembler::emit_with_xbyak(Mnemonic mnemonic, const Arg& a, const Arg& b, const Arg& c, const Arg& d) {
    if (encoder_ == nullptr) encoder_ = new (arena_.allocate(sizeof(Encoder), alignof(Encoder))) Encoder(room);
    encoder_->setSize(0);
    encoder_->encode(mnemonic, Converted(a), Converted(b), Converted(c), Converted(d));
    advance_to(std::copy_n(encoder_->getCode(), encoder_->getSize(), next_instruction()));
    // Nothing but a one-byte immediate or register number ever follows a reference to the data.
    refer_to_data(a, false);
    refer_to_data(b, c.kind == Arg::Kind::immediate);
    refer_to_data(c, d.kind != Arg::Kind::none);
}

}  // namespace kiln::backend::x64
