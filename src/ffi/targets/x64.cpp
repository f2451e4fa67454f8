#if defined(__x86_64__)

#include <bit>

#include "code/x64_emitter.hpp"
#include "ffi/stub_assembler.hpp"

namespace kiln::ffi {

namespace {

static_assert(host_abi == Abi::sysv, "a Win64 host needs other roles, and home space for the handler");

class X64Assembler final : public StubAssembler, code::X64Emitter {
public:
    X64Assembler(Abi abi, StubKind kind)
        : saves_rbx_(kind == StubKind::caller), saves_win64_(kind == StubKind::callback && abi == Abi::win64) {}

    Roles roles() const override {
        using R = Xbyak::Operand;
        return {{R::RDI, R::RSI, R::RDX}, R::RSP, R::R11, R::R10, R::RBX, R::RAX};
    }

    uint32_t enter() override {
        push(rbp);
        mov(rbp, rsp);
        if (saves_rbx_) {
            push(rbx);
            push(rbx);
        }
        if (saves_win64_) {
            sub(rsp, win64_saved_bytes);
            mov(ptr[rbp - 8], rdi);
            mov(ptr[rbp - 16], rsi);
            for (int n = 6; n < 16; ++n) movaps(saved_xmm(n), Xbyak::Xmm(n));
        }
        return 16 + (saves_rbx_ ? 16 : 0) + (saves_win64_ ? win64_saved_bytes : 0);
    }

    void grow_stack(uint32_t bytes) override { sub(rsp, bytes); }

    void leave() override {
        if (saves_rbx_) mov(rbx, ptr[rbp - 8]);
        if (saves_win64_) {
            mov(rdi, ptr[rbp - 8]);
            mov(rsi, ptr[rbp - 16]);
            for (int n = 6; n < 16; ++n) movaps(Xbyak::Xmm(n), saved_xmm(n));
        }
        X64Emitter::leave();
        ret();
    }

    void move(Register to, Register from) override {
        if (to != from) mov(reg(to), reg(from));
    }
    void move_constant(Register to, uintptr_t value) override { mov(reg(to), value); }
    void move_address(Register to, Memory address) override { lea(reg(to), ptr[at(address)]); }

    void load(abi::Location to, Memory from, uint32_t size, bool is_signed) override {
        if (to.bank == abi::Bank::integer) return load_integer(reg(to.index), from, size, is_signed);
        Xbyak::Xmm xmm(static_cast<int>(to.index));
        if (size >= 4) size == 8 ? movsd(xmm, ptr[at(from)]) : movss(xmm, ptr[at(from)]);  // any odd bytes are padding
    }

    void store(Memory to, abi::Location from, uint32_t size) override {
        if (from.bank == abi::Bank::integer) return store_integer(to, reg(from.index), size);
        Xbyak::Xmm xmm(static_cast<int>(from.index));
        if (size >= 4) size == 8 ? movsd(ptr[at(to)], xmm) : movss(ptr[at(to)], xmm);
    }

    void copy_words(Memory to, Register from, uint32_t count) override {
        lea(rdi, ptr[at(to)]);
        mov(rsi, reg(from));
        mov(ecx, count);
        rep();
        movsq();
    }

    void call() override { X64Emitter::call(r11); }
    code::Block finish() override { return X64Emitter::finish(); }

private:
    static constexpr uint32_t win64_saved_bytes = 2 * 8 + 10 * 16;  // rdi, rsi and xmm6-15

    static Xbyak::Reg64 reg(Register number) { return Xbyak::Reg64(static_cast<int>(number)); }
    static Xbyak::RegExp at(Memory memory) { return reg(memory.base) + memory.offset; }
    Xbyak::Address saved_xmm(int n) const { return ptr[rbp - 16 - 16 * (n - 5)]; }

    void load_integer(const Xbyak::Reg64& to, Memory from, uint32_t size, bool is_signed) {
        switch (size) {
        case 1: return is_signed ? movsx(to, byte[at(from)]) : movzx(to.cvt32(), byte[at(from)]);
        case 2: return is_signed ? movsx(to, word[at(from)]) : movzx(to.cvt32(), word[at(from)]);
        case 4: return is_signed ? movsxd(to, dword[at(from)]) : mov(to.cvt32(), dword[at(from)]);
        case 8: return mov(to, qword[at(from)]);
        default:  // from the top down, two bytes at a time, so as to need no second register
            load_integer(to, from + 2, size - 2, false);
            shl(to, 16);
            mov(to.cvt16(), word[at(from)]);
        }
    }

    void store_integer(Memory to, const Xbyak::Reg64& from, uint32_t size) {
        uint32_t part = std::bit_floor(size);
        mov(ptr[at(to)], from.changeBit(static_cast<int>(part * 8)));
        if (part == size) return;
        shr(from, static_cast<int>(part * 8));
        store_integer(to + part, from, size - part);
    }

    bool saves_rbx_;
    bool saves_win64_;  // what Win64 callers keep in registers and the System V handler does not preserve
};

}  // namespace

bool host_can_run(Abi abi) { return abi == Abi::sysv || abi == Abi::win64; }

std::unique_ptr<StubAssembler> make_stub_assembler(Abi abi, StubKind kind) {
    return std::make_unique<X64Assembler>(abi, kind);
}

}  // namespace kiln::ffi

#endif
