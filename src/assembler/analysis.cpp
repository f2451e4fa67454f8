#include "assembler/analysis.hpp"

#include <kiln/disassembler.hpp>

#include "assembler/processor.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using disasm::Decoded;
using disasm::Flow;

class Walk {
public:
    Walk(const Layout& layout, bool check_processor)
        : layout_(layout),
          body_(layout.bytes().first(layout.body_size())),
          check_processor_(check_processor),
          seen_(body_.size()) {}

    Effects run(size_t entry) {
        if (entry >= body_.size()) fail("there is no code to run");
        effects_.functions.insert(entry);
        walk_from(entry);
        if (branches_indirectly_ && layout_.takes_label_address()) walk_every_instruction();
        return effects_;
    }

private:
    /// An indirect branch may go to any of them.
    void walk_every_instruction() {
        size_t offset = 0;
        auto sweep_to = [&](size_t end) {
            for (Decoded decoded; offset < end && decoder_.decode(body_.subspan(offset), decoded);) {
                walk_from(offset);
                offset += decoded.info.length;
            }
        };
        for (Layout::Range data : layout_.data()) {
            sweep_to(data.start);
            offset = data.end;
        }
        sweep_to(body_.size());
    }

    void walk_from(size_t offset) {
        follow(offset);
        while (!pending_.empty()) {
            offset = pending_.back();
            pending_.pop_back();
            follow(offset);
        }
    }

    void follow(size_t offset) {
        for (Decoded decoded; !seen_[offset];) {
            seen_[offset] = true;
            if (!decoder_.decode_fully(body_.subspan(offset), decoded)) {
                fail("the code can run into bytes that are no instruction, at offset {:#x}", offset);
            }
            if (check_processor_) check_support(decoded, offset);
            note_writes(decoded);
            note_stack_use(decoded);
            check_relative_address(decoded, offset);
            Flow flow = decoded.flow();
            if (flow == Flow::call || flow == Flow::jump || flow == Flow::branch) note_branch(decoded, offset);
            if (flow == Flow::jump || flow == Flow::leave || flow == Flow::trap) return;
            if (offset + decoded.info.length == body_.size()) {
                if (decoded.info.mnemonic == ZYDIS_MNEMONIC_INT3) return;
                fail("the code can run off its end after `{}`: finish it with `ret`", text_at(offset));
            }
            offset += decoded.info.length;
        }
    }

    void note_branch(const Decoded& decoded, size_t offset) {
        std::optional<uint64_t> target = decoded.branch_target(offset);
        branches_indirectly_ |= !target;
        if (target && *target < body_.size() && decoded.flow() == Flow::call) effects_.functions.insert(*target);
        if (target && *target < body_.size()) return pending_.push_back(*target);
        if (target && !layout_.branches_to_veneer(offset)) {
            fail("the code can run off its end through `{}` at offset {:#x}",
                 disasm::mnemonic_name(decoded.info.mnemonic), offset);
        }
        effects_.leaves = true;
    }

    void note_writes(const Decoded& decoded) {
        for (const ZydisDecodedOperand& operand : decoded.all()) {
            if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
            if (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) effects_.written.add(operand.reg.value);
        }
        switch (decoded.info.mnemonic) {
        case ZYDIS_MNEMONIC_VZEROALL:
        case ZYDIS_MNEMONIC_FXRSTOR:
        case ZYDIS_MNEMONIC_FXRSTOR64:
        case ZYDIS_MNEMONIC_XRSTOR:
        case ZYDIS_MNEMONIC_XRSTOR64: effects_.written.vector = UINT16_MAX; break;
        case ZYDIS_MNEMONIC_STD: effects_.sets_direction = true; break;
        case ZYDIS_MNEMONIC_PUSH: branches_indirectly_ = true; break;  // a return goes to whatever was pushed
        default: break;
        }
    }

    void note_stack_use(const Decoded& decoded) {
        if (decoded.info.mnemonic == ZYDIS_MNEMONIC_RET) return;
        for (const ZydisDecodedOperand& operand : decoded.all()) {
            const ZydisRegister reg = operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? operand.reg.value
                                      : operand.type == ZYDIS_OPERAND_TYPE_MEMORY ? operand.mem.base
                                                                                  : ZYDIS_REGISTER_NONE;
            effects_.uses_stack |= reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_ESP;
        }
    }

    /// A listing keeps the distance to data that it does not include.
    void check_relative_address(const Decoded& decoded, size_t offset) const {
        for (const ZydisDecodedOperand& operand : decoded.visible()) {
            if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base != ZYDIS_REGISTER_RIP) continue;
            uint64_t target = offset + decoded.info.length + operand.mem.disp.value;
            if (target >= layout_.bytes().size() && !layout_.refers_to_label(offset) && operand.mem.disp.value != 0) {
                fail("`{}` refers to memory that is not part of the code: give the data too, with a label",
                     text_at(offset));
            }
            if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) && target < layout_.variables_start()) {
                fail("`{}` writes to read-only memory: variables go in the section `.data`", text_at(offset));
            }
        }
    }

    void check_support(const Decoded& decoded, size_t offset) const {
        std::string_view missing = missing_feature(decoded.info.meta.isa_set);
        if (!missing.empty()) fail("`{}` needs {}, which this processor lacks", text_at(offset), missing);
    }

    std::string text_at(size_t offset) const {
        x86::Disassembler disassembler({body_.subspan(offset), offset}, {.address_labels = true});
        x86::Instruction instruction;
        disassembler.next(instruction);
        return std::string(instruction.text);
    }

    const Layout& layout_;
    std::span<const uint8_t> body_;
    bool check_processor_;
    disasm::Decoder decoder_;
    std::vector<bool> seen_;
    std::vector<size_t> pending_;
    bool branches_indirectly_ = false;
    Effects effects_;
};

}  // namespace

void RegisterSet::add(ZydisRegister reg) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) general |= 1 << (whole - ZYDIS_REGISTER_RAX);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15) vector |= 1 << (whole - ZYDIS_REGISTER_ZMM0);
}

Effects analyse(const Layout& layout, bool check_processor, size_t entry) {
    return Walk(layout, check_processor).run(entry);
}

}  // namespace kiln::assembler
