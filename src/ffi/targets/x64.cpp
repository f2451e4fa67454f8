#if defined(__x86_64__)

#include <bit>
#include <vector>

#include "code/x64_emitter.hpp"
#include "ffi/stub_assembler.hpp"

namespace kiln::ffi {

namespace {

class X64Assembler final : public StubAssembler, code::X64Emitter {
public:
    X64Assembler(Abi abi, StubKind kind) {
        const bool is_caller = kind == StubKind::caller;
        const Abi outer = is_caller ? host_abi : abi, inner = is_caller ? abi : host_abi;
        saves_vectors_ = outer == Abi::win64 && inner == Abi::sysv;
        if (is_caller) saved_ = {rbx, rbx};  // twice, for alignment
        if (saves_vectors_ || (is_caller && outer == Abi::win64)) saved_.insert(saved_.end(), {rsi, rdi});
    }

    Roles roles() const override {
        using R = Xbyak::Operand;
        const uint8_t* host =
            host_abi == Abi::win64 ? abi::ScalarPlacer::win64_integers : abi::ScalarPlacer::sysv_integers;
        return {{host[0], host[1], host[2]}, R::RSP, R::R11, R::R10, R::RBX, R::RAX};
    }

    /// The frame pointer is set after the pushes, as Windows' unwind data needs.
    uint32_t enter() override {
        push(rbp);
        for (const Xbyak::Reg64& each : saved_) push(each);
        if (saves_vectors_) sub(rsp, vector_bytes);
        saved_bytes() == 0 ? mov(rbp, rsp) : lea(rbp, ptr[rsp + saved_bytes()]);
        for (int n = 6; saves_vectors_ && n < 16; ++n) movaps(ptr[rsp + 16 * (n - 6)], Xbyak::Xmm(n));
        return 16 + saved_bytes();
    }

    void grow_stack(uint32_t bytes) override { sub(rsp, bytes); }

    void leave() override {
        for (size_t i = 0; i < saved_.size(); ++i) {
            if (i == 0 || saved_[i] != saved_[i - 1]) mov(saved_[i], ptr[rbp - 8 * (i + 1)]);
        }
        for (int n = 6; saves_vectors_ && n < 16; ++n) movaps(Xbyak::Xmm(n), ptr[rbp - saved_bytes() + 16 * (n - 6)]);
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
    code::Block finish() override {
        const CodeFrame frame{0, static_cast<uint32_t>(getSize())};
        return X64Emitter::finish({&frame, 1});
    }

private:
    static constexpr uint32_t vector_bytes = 10 * 16;

    static Xbyak::Reg64 reg(Register number) { return Xbyak::Reg64(static_cast<int>(number)); }
    static Xbyak::RegExp at(Memory memory) { return reg(memory.base) + memory.offset; }
    uint32_t saved_bytes() const { return 8 * saved_.size() + (saves_vectors_ ? vector_bytes : 0); }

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

    std::vector<Xbyak::Reg64> saved_;
    bool saves_vectors_;  // xmm6 to xmm15, which Win64 preserves and System V does not
};

}  // namespace

bool host_can_run(Abi abi) { return abi == Abi::sysv || abi == Abi::win64; }

std::unique_ptr<StubAssembler> make_stub_assembler(Abi abi, StubKind kind) {
    return std::make_unique<X64Assembler>(abi, kind);
}

}  // namespace kiln::ffi

#endif
