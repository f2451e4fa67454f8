#if defined(__aarch64__)

#include <aarch64/assembler-aarch64.h>
#include <aarch64/disasm-aarch64.h>
#include <fmt/core.h>

#include <bit>

#include "ffi/stub_assembler.hpp"

namespace kiln::ffi {

namespace {

using namespace vixl::aarch64;
using vixl::aarch64::Assembler;

/// x16 holds addresses that are out of an instruction's reach, and x17 the parts of odd-sized values.
class Aarch64Assembler final : public StubAssembler {
public:
    explicit Aarch64Assembler(StubKind kind) : saves_x19_(kind == StubKind::caller) {}

    ~Aarch64Assembler() override { assembler_.FinalizeCode(); }

    Roles roles() const override { return {{0, 1, 2}, stack_pointer, 9, 10, 19, 11}; }

    uint32_t enter() override {
        emit().stp(x29, x30, MemOperand(sp, -saved_bytes(), PreIndex));
        emit().mov(x29, sp);
        if (saves_x19_) emit().str(x19, MemOperand(sp, 16));
        return saved_bytes();
    }

    void grow_stack(uint32_t bytes) override { emit().sub(sp, sp, bytes); }

    void leave() override {
        emit().mov(sp, x29);
        if (saves_x19_) emit().ldr(x19, MemOperand(sp, 16));
        emit().ldp(x29, x30, MemOperand(sp, saved_bytes(), PostIndex));
        emit().ret();
    }

    void move(ffi::Register to, ffi::Register from) override {
        if (to != from) emit().mov(x(to), x(from));
    }

    void move_constant(ffi::Register to, uintptr_t value) override {
        emit().movz(x(to), value & 0xFFFF);
        for (int shift = 16; shift < 64; shift += 16) {
            if (uint64_t part = value >> shift & 0xFFFF) emit().movk(x(to), part, shift);
        }
    }

    void move_address(ffi::Register to, Memory address) override {
        emit().add(x(to), x(address.base), address.offset & 0xFFF);
        if (address.offset > 0xFFF) emit().add(x(to), x(to), address.offset & ~0xFFFU);
    }

    void load(abi::Location to, Memory from, uint32_t size, bool is_signed) override {
        if (to.bank == abi::Bank::floating) {
            MemOperand source = reach(from, size);
            return emit().ldr(VRegister(static_cast<int>(to.index), static_cast<int>(size * 8)), source);
        }
        uint32_t done = std::bit_floor(size);
        load_whole(x(to.index), from, done, is_signed);
        while (done < size) {
            uint32_t part = std::bit_floor(size - done);
            load_whole(x17, from + done, part, false);
            emit().orr(x(to.index), x(to.index), Operand(x17, LSL, done * 8));
            done += part;
        }
    }

    void store(Memory to, abi::Location from, uint32_t size) override {
        uint32_t part = std::bit_floor(size);
        MemOperand target = reach(to, part);
        if (from.bank == abi::Bank::floating) {
            return emit().str(VRegister(static_cast<int>(from.index), static_cast<int>(size * 8)), target);
        }
        XOrSp value = x(from.index);
        switch (part) {
        case 1: emit().strb(value.W(), target); break;
        case 2: emit().strh(value.W(), target); break;
        default: emit().str(part == 4 ? value.W() : value, target);
        }
        if (part == size) return;
        emit().lsr(value, value, part * 8);
        store(to + part, from, size - part);
    }

    void copy_words(Memory to, ffi::Register from, uint32_t count) override {
        move_address(0, to);
        move_constant(1, count);
        emit().ldr(x2, MemOperand(x(from), 8, PostIndex));
        emit().str(x2, MemOperand(x0, 8, PostIndex));
        emit().subs(x1, x1, 1);
        emit().b(-3, ne);
    }

    void call() override { emit().blr(x(roles().function)); }

    code::Block finish() override {
        const vixl::CodeBuffer& buffer = *assembler_.GetBuffer();
        return code::install({buffer.GetStartAddress<const std::byte*>(), buffer.GetSizeInBytes()});
    }

private:
    using XOrSp = vixl::aarch64::Register;
    static constexpr ffi::Register stack_pointer = 31;

    static XOrSp x(ffi::Register number) { return number == stack_pointer ? sp : XRegister(static_cast<int>(number)); }

    int saved_bytes() const { return saves_x19_ ? 32 : 16; }

    /// The assembler, with room for one more instruction.
    Assembler& emit() {
        assembler_.GetBuffer()->EnsureSpaceFor(kInstructionSize);
        return assembler_;
    }

    MemOperand reach(Memory memory, uint32_t size) {
        if (memory.offset < 4096 && memory.offset % size == 0) return MemOperand(x(memory.base), memory.offset);
        move_address(16, memory);
        return MemOperand(x16);
    }

    void load_whole(const XOrSp& to, Memory from, uint32_t size, bool is_signed) {
        MemOperand source = reach(from, size);
        switch (size) {
        case 1: return is_signed ? emit().ldrsb(to, source) : emit().ldrb(to.W(), source);
        case 2: return is_signed ? emit().ldrsh(to, source) : emit().ldrh(to.W(), source);
        default: return emit().ldr(size == 4 ? to.W() : to, source);
        }
    }

    Assembler assembler_;
    bool saves_x19_;
};

}  // namespace

bool host_can_run(Abi abi) { return abi == Abi::aarch64; }

std::unique_ptr<StubAssembler> make_stub_assembler(Abi, StubKind kind) {
    return std::make_unique<Aarch64Assembler>(kind);
}

std::string list_code(std::span<const std::byte> code) {
    Decoder decoder;
    Disassembler disassembler;
    decoder.AppendVisitor(&disassembler);
    disassembler.MapCodeAddress(0, reinterpret_cast<const Instruction*>(code.data()));
    std::string text;
    for (size_t offset = 0; offset < code.size(); offset += kInstructionSize) {
        decoder.Decode(reinterpret_cast<const Instruction*>(code.data() + offset));
        text += fmt::format("L{:04x}: {}\n", offset, disassembler.GetOutput());
    }
    return text;
}

}  // namespace kiln::ffi

#endif
