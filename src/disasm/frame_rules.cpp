#include "disasm/frame_rules.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "disasm/decoder.hpp"
#include "disasm/dwarf_rules.hpp"
#include "support/bits.hpp"

namespace kiln::disasm {
namespace {

struct Column {
    ZydisRegister reg;
    uint8_t number;  ///< DWARF's
};

constexpr uint8_t stack_pointer_column = 7;
constexpr Column callee_saved[] = {{ZYDIS_REGISTER_RBP, 6},  {ZYDIS_REGISTER_RBX, 3},  {ZYDIS_REGISTER_R12, 12},
                                   {ZYDIS_REGISTER_R13, 13}, {ZYDIS_REGISTER_R14, 14}, {ZYDIS_REGISTER_R15, 15}};
constexpr size_t saved_count = std::size(callee_saved);

/// `saved_count` for any other register.
size_t saved_index(ZydisRegister reg) {
    return std::find_if(callee_saved, callee_saved + saved_count, [&](Column each) { return each.reg == reg; }) -
           callee_saved;
}

/// Distances are measured down from the canonical frame address (CFA): the stack pointer before the call.
struct Frame {
    ZydisRegister base = ZYDIS_REGISTER_RSP;
    int64_t base_depth = 8;
    std::array<int64_t, saved_count> saved_depths{};  ///< 0 if the register is not saved
    bool is_in_prologue = false;                      ///< has made a frame, and done nothing since but push

    bool uses_stack_pointer() const { return base == ZYDIS_REGISTER_RSP; }
    int64_t deepest_save() const { return *std::max_element(saved_depths.begin(), saved_depths.end()); }

    /// What holds when nothing is known but that rbp chains the frames.
    static Frame chained() { return {ZYDIS_REGISTER_RBP, 16, {16}}; }
};

void push(Frame& frame, ZydisRegister reg) {
    if (frame.uses_stack_pointer()) frame.base_depth += 8;
    const size_t index = saved_index(reg);
    if (index == saved_count || frame.saved_depths[index] != 0) return;
    if (frame.uses_stack_pointer()) frame.saved_depths[index] = frame.base_depth;
    if (frame.is_in_prologue) frame.saved_depths[index] = frame.deepest_save() + 8;
}

void write_stack_pointer(Frame& frame, ZydisMnemonic mnemonic, const ZydisDecodedOperand& source) {
    const bool is_constant = source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (frame.base == ZYDIS_REGISTER_RBP) return;
    if (!frame.uses_stack_pointer()) {
        if (mnemonic != ZYDIS_MNEMONIC_LEA || source.mem.base != frame.base) return;
        frame.base = ZYDIS_REGISTER_RSP;
        frame.base_depth -= source.mem.disp.value;
    } else if (is_constant && (mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD)) {
        frame.base_depth += mnemonic == ZYDIS_MNEMONIC_SUB ? source.imm.value.s : -source.imm.value.s;
    } else if (is_constant && mnemonic == ZYDIS_MNEMONIC_AND && source.imm.value.s == -16) {
        frame.base_depth = static_cast<int64_t>(align_up(static_cast<uint64_t>(frame.base_depth), 16));
    } else {
        frame = Frame::chained();
    }
}

/// A saved register that is given a place on the stack, as rbp is, becomes the base.
void write_saved_register(Frame& frame, const Decoded& instruction) {
    const ZydisDecodedOperand& source = instruction.operands[1];
    const ZydisMnemonic mnemonic = instruction.info.mnemonic;
    const bool copies = mnemonic == ZYDIS_MNEMONIC_MOV && source.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                        source.reg.value == ZYDIS_REGISTER_RSP;
    const bool offsets = mnemonic == ZYDIS_MNEMONIC_LEA && source.mem.base == ZYDIS_REGISTER_RSP;
    if (!frame.uses_stack_pointer() || !(copies || offsets)) return;
    frame.base = instruction.operands[0].reg.value;
    frame.base_depth -= offsets ? source.mem.disp.value : 0;
    frame.is_in_prologue = copies;
}

Frame after(Frame frame, const Decoded& instruction) {
    const ZydisDecodedOperand& first = instruction.operands[0];
    const bool has_register = !instruction.visible().empty() && first.type == ZYDIS_OPERAND_TYPE_REGISTER;
    const ZydisRegister reg = has_register ? first.reg.value : ZYDIS_REGISTER_NONE;
    if (instruction.info.mnemonic == ZYDIS_MNEMONIC_PUSH) {
        push(frame, reg);
        return frame;
    }
    frame.is_in_prologue = false;
    if (instruction.info.mnemonic == ZYDIS_MNEMONIC_POP) {
        if (reg == ZYDIS_REGISTER_RBP) return {};
        if (frame.uses_stack_pointer()) frame.base_depth -= 8;
    } else if (has_register && (first.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
        if (reg == ZYDIS_REGISTER_RSP) write_stack_pointer(frame, instruction.info.mnemonic, instruction.operands[1]);
        if (saved_index(reg) != saved_count) write_saved_register(frame, instruction);
    }
    return frame;
}

class Tracer {
public:
    struct Step {
        Frame frame;  ///< before the instruction
        size_t end;
    };

    Tracer(std::span<const uint8_t> block, size_t code_size) : block_(block), code_size_(code_size) {}

    std::map<size_t, Step> run(std::span<const uint32_t> entries) {
        for (const uint32_t entry : entries) reach(entry, {});
        follow();
        Frame whole = Frame::chained();
        for (const auto& [offset, step] : steps_) {
            const bool is_fuller = step.frame.base == whole.base && step.frame.deepest_save() > whole.deepest_save();
            if (is_fuller) whole = step.frame;
        }
        whole.is_in_prologue = false;
        for (size_t offset = 0; offset < code_size_; offset = steps_.at(offset).end) {
            reach(offset, whole);
            follow();
        }
        return std::move(steps_);
    }

private:
    void reach(size_t offset, const Frame& frame) {
        if (offset < code_size_ && !steps_.contains(offset)) pending_.try_emplace(offset, frame);
    }

    /// In order of address, so that a slow path is reached by its branch, and not from a call that never returns.
    void follow() {
        while (!pending_.empty()) {
            const auto node = pending_.extract(pending_.begin());
            step(node.key(), node.mapped());
        }
    }

    void step(size_t offset, const Frame& before) {
        Decoded instruction;
        const bool is_valid = decoder_.decode(block_.subspan(offset, code_size_ - offset), instruction);
        const size_t end = offset + (is_valid ? instruction.info.length : 1);
        steps_.emplace(offset, Step{before, end});
        if (!is_valid) return;
        const Frame frame = after(before, instruction);
        const Flow flow = instruction.flow();
        if (flow == Flow::next || flow == Flow::call || flow == Flow::branch) reach(end, frame);
        if (flow == Flow::branch || flow == Flow::jump)
            reach(instruction.branch_target(offset).value_or(SIZE_MAX), frame);
        if (instruction.info.mnemonic == ZYDIS_MNEMONIC_CMP) last_limit_ = instruction.operands[1].imm.value.u;
        if (instruction.info.mnemonic == ZYDIS_MNEMONIC_LEA) {
            reach_table(instruction.fixed_address(instruction.operands[1], offset).value_or(SIZE_MAX), frame);
        }
    }

    /// The comparison before a table's use gives its length.
    void reach_table(size_t table, const Frame& frame) {
        const size_t room = (block_.size() - std::min(table, block_.size())) / 8;
        for (size_t i = 0; i < std::min<uint64_t>(room, last_limit_); ++i) {
            reach(load_unaligned<uint64_t>(&block_[table + 8 * i]) - reinterpret_cast<uintptr_t>(block_.data()), frame);
        }
    }

    const std::span<const uint8_t> block_;
    const size_t code_size_;
    Decoder decoder_;
    std::map<size_t, Frame> pending_;
    std::map<size_t, Step> steps_;
    uint64_t last_limit_ = 0;
};

std::string changes_between(const Frame& old, const Frame& frame) {
    std::string rules;
    if (frame.base != old.base || frame.base_depth != old.base_depth) {
        const uint8_t base =
            frame.uses_stack_pointer() ? stack_pointer_column : callee_saved[saved_index(frame.base)].number;
        dwarf::define_frame(rules, base, frame.base_depth);
    }
    for (size_t i = 0; i < saved_count; ++i) {
        if (frame.saved_depths[i] != old.saved_depths[i])
            dwarf::define_saved(rules, callee_saved[i].number, frame.saved_depths[i]);
    }
    return rules;
}

}  // namespace

std::string derive_frame_rules(std::span<const uint8_t> block, size_t code_size, std::span<const uint32_t> entries) {
    std::string rules;
    Frame old{.base = ZYDIS_REGISTER_NONE};
    size_t old_offset = 0;
    for (const auto& [offset, step] : Tracer(block, code_size).run(entries)) {
        const std::string changes = changes_between(old, step.frame);
        if (changes.empty()) continue;
        dwarf::advance(rules, static_cast<uint32_t>(offset - old_offset));
        rules += changes;
        old = step.frame;
        old_offset = offset;
    }
    return rules;
}

}  // namespace kiln::disasm
