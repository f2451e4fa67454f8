#if defined(__arm__)

#include <aarch32/assembler-aarch32.h>
#include <aarch32/disasm-aarch32.h>
#include <fmt/core.h>

#include <sstream>

#include "ffi/stub_assembler.hpp"
#include "support/bits.hpp"

namespace kiln::ffi {

namespace {

using namespace vixl::aarch32;
using CoreRegister = vixl::aarch32::Register;

/// A32 code for ARMv6 and later. `blx` and `pop {pc}` switch instruction sets, so callers and callees may be Thumb.
/// ip holds addresses that are out of an instruction's reach, and lr the top byte of a three-byte value.
class Arm32Assembler final : public StubAssembler {
public:
    ~Arm32Assembler() override { assembler_.FinalizeCode(); }

    Roles roles() const override { return {{0, 1, 2}, 13, 4, 5, 6, 7}; }

    uint32_t enter() override {
        emit().push(RegisterList::Union(RegisterList(r4, r5, r6, r7), RegisterList(r11, lr)));
        emit().mov(r11, sp);
        return 6 * 4;
    }

    void grow_stack(uint32_t bytes) override { emit().sub(sp, sp, bytes); }

    void leave() override {
        emit().mov(sp, r11);
        emit().pop(RegisterList::Union(RegisterList(r4, r5, r6, r7), RegisterList(r11, pc)));
    }

    void move(ffi::Register to, ffi::Register from) override {
        if (to != from) emit().mov(CoreRegister(to), CoreRegister(from));
    }

    void move_constant(ffi::Register to, uintptr_t value) override {
        emit().mov(CoreRegister(to), static_cast<uint32_t>(value & 0xFF));
        add_upper_bytes(CoreRegister(to), value);
    }

    void move_address(ffi::Register to, Memory address) override {
        emit().add(CoreRegister(to), CoreRegister(address.base), address.offset & 0xFF);
        add_upper_bytes(CoreRegister(to), address.offset);
    }

    void load(abi::Location to, Memory from, uint32_t size, bool is_signed) override {
        MemOperand source = reach(from);
        if (to.bank == abi::Bank::floating) {
            return size == 8 ? emit().vldr(DRegister(to.index / 2), source) : emit().vldr(SRegister(to.index), source);
        }
        CoreRegister value(to.index);
        if (size == 1) return is_signed ? emit().ldrsb(value, source) : emit().ldrb(value, source);
        if (size == 4) return emit().ldr(value, source);
        is_signed ? emit().ldrsh(value, source) : emit().ldrh(value, source);
        if (size == 2) return;
        load({abi::Bank::integer, lr.GetCode()}, from + 2, 1, false);
        emit().orr(value, value, Operand(lr, LSL, 16));
    }

    void store(Memory to, abi::Location from, uint32_t size) override {
        MemOperand target = reach(to);
        if (from.bank == abi::Bank::floating) {
            return size == 8 ? emit().vstr(DRegister(from.index / 2), target)
                             : emit().vstr(SRegister(from.index), target);
        }
        CoreRegister value(from.index);
        if (size == 1) return emit().strb(value, target);
        if (size == 4) return emit().str(value, target);
        emit().strh(value, target);
        if (size == 2) return;
        emit().lsr(value, value, 16);
        store(to + 2, from, 1);
    }

    void copy_words(Memory to, ffi::Register from, uint32_t count) override {
        move_address(0, to);
        move_constant(1, count);
        Label again;
        assembler_.bind(&again);
        emit().ldr(r2, MemOperand(CoreRegister(from), 4, PostIndex));
        emit().str(r2, MemOperand(r0, 4, PostIndex));
        emit().subs(r1, r1, 1);
        emit().b(ne, &again);
    }

    void call() override { emit().blx(CoreRegister(roles().function)); }

    code::Block finish() override {
        const vixl::CodeBuffer& buffer = *assembler_.GetBuffer();
        return code::install({buffer.GetStartAddress<const std::byte*>(), buffer.GetSizeInBytes()});
    }

private:
    /// The assembler, with room for one more instruction.
    Assembler& emit() {
        assembler_.GetBuffer()->EnsureSpaceFor(kA32InstructionSizeInBytes);
        return assembler_;
    }

    void add_upper_bytes(CoreRegister to, uint32_t value) {
        for (uint32_t mask = 0xFF00; mask != 0; mask <<= 8) {
            if ((value & mask) != 0) emit().add(to, to, value & mask);
        }
    }

    MemOperand reach(Memory memory) {
        if (memory.offset <= 0xFF) return MemOperand(CoreRegister(memory.base), static_cast<int32_t>(memory.offset));
        move_address(ip.GetCode(), memory);
        return MemOperand(ip);
    }

    Assembler assembler_{A32};
};

}  // namespace

bool host_can_run(Abi abi) { return abi == Abi::arm32_hard_float || abi == Abi::arm32_soft_float; }

std::unique_ptr<StubAssembler> make_stub_assembler(Abi, StubKind) { return std::make_unique<Arm32Assembler>(); }

std::string list_code(std::span<const std::byte> code) {
    std::ostringstream text;
    Disassembler disassembler(text);
    for (size_t offset = 0; offset < code.size(); offset += kA32InstructionSizeInBytes) {
        text << fmt::format("L{:04x}: ", offset);
        disassembler.SetCodeAddress(offset);
        disassembler.DecodeA32(load_unaligned<uint32_t>(code.data() + offset));
        text << '\n';
    }
    return text.str();
}

}  // namespace kiln::ffi

#endif
