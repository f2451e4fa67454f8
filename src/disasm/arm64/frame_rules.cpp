#include "disasm/frame_rules.hpp"

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "disasm/arm64/decoder.hpp"
#include "disasm/dwarf_rules.hpp"
#include "support/bits.hpp"

namespace kiln::disasm {
namespace {

using arm64::instruction_size;
using arm64::stack_pointer;
using arm64::Word;

constexpr uint32_t first_saved = 19, frame_pointer = 29, link_register = 30, scratch = 16;

/// Depths are measured down from the canonical frame address. DWARF numbers the registers as the processor does.
struct Frame {
    uint32_t base = stack_pointer;
    int64_t base_depth = 0;
    std::array<int64_t, 31> saved_depths{};  ///< 0 if the register is not saved
    bool is_in_prologue = false;             ///< has made a frame, and done nothing since but save registers
};

Frame after(Frame frame, Word word) {
    const int64_t displacement = word.displacement().value_or(0), pair_offset = 8 * word.signed_field(15, 7);
    const bool moves_record = word.is(0xFE007FFF, 0xA8007BFD);  // ldp or stp x29, x30, at sp
    const bool moves_stack = word.field(23, 1) != 0;
    if (moves_record && word.field(22, 1) != 0)
        return {.base_depth = frame.saved_depths[frame_pointer] - (moves_stack ? pair_offset : 0)};
    if (frame.base == stack_pointer) {
        if (moves_record) {
            frame.saved_depths[frame_pointer] = frame.base_depth - pair_offset;
            frame.saved_depths[link_register] = frame.base_depth - pair_offset - 8;
            if (moves_stack) frame.base_depth -= pair_offset;
        } else if (word.is(0xBF8003FF, 0x910003FF)) {  // add or sub sp, sp
            frame.base_depth -= displacement;
        } else if (word.bits == 0x910003FD) {  // mov x29, sp
            frame.base = frame_pointer;
            frame.is_in_prologue = true;
        }
        return frame;
    }
    const bool stores_one = word.is(0xFFC003E0, 0xF90003A0), stores_two = word.is(0xFFC003E0, 0xA90003A0);  // at x29
    frame.is_in_prologue &= (stores_one || stores_two) && word.rd() >= first_saved && word.rd() < frame_pointer;
    if (!frame.is_in_prologue) return frame;
    frame.saved_depths[word.rd()] = frame.base_depth - displacement;
    if (stores_two && word.field(10, 5) < frame_pointer)
        frame.saved_depths[word.field(10, 5)] = frame.base_depth - displacement - 8;
    return frame;
}

/// Finds the frame before each instruction.
class Tracer {
public:
    explicit Tracer(std::span<const uint8_t> code) : code_(code), frames_(code.size() / instruction_size) {}

    const std::vector<std::optional<Frame>>& run(std::span<const uint32_t> entries) {
        for (const uint32_t entry : entries) reach(entry, {});
        // In order of address, so that a slow path is reached by its branch, and not from a call that never returns.
        for (size_t index = 0; index < frames_.size(); ++index) {
            reach(index * instruction_size, inner_);
            step(index * instruction_size, frames_[index].value_or(inner_));
        }
        return frames_;
    }

private:
    void reach(uint64_t offset, const Frame& frame) {
        if (offset / instruction_size < frames_.size() && !frames_[offset / instruction_size])
            frames_[offset / instruction_size] = frame;
    }

    void step(size_t offset, const Frame& before) {
        const Word word{load_unaligned<uint32_t>(&code_[offset])};
        const Frame frame = after(before, word);
        const Flow flow = word.flow();
        const std::optional<uint64_t> target = word.branch_target(offset);
        const bool ends_prologue =
            before.is_in_prologue && !frame.is_in_prologue && frame.base_depth > inner_.base_depth;
        if (ends_prologue || (flow == Flow::jump && !target && word.rn() != scratch)) inner_ = frame;
        if (flow == Flow::next || flow == Flow::call || flow == Flow::branch) reach(offset + instruction_size, frame);
        if (target && flow != Flow::call) reach(*target, frame);
    }

    const std::span<const uint8_t> code_;
    std::vector<std::optional<Frame>> frames_;
    Frame inner_;  ///< for code that no earlier branch reaches: landing pads, loop bodies and the cases of a switch
};

}  // namespace

std::string derive_arm64_frame_rules(std::span<const uint8_t> code, std::span<const uint32_t> entries) {
    std::string rules;
    Frame old{.base = 0};
    uint32_t distance = 0;
    Tracer tracer(code);
    for (const std::optional<Frame>& found : tracer.run(entries)) {
        const Frame frame = found.value_or(old);
        std::string changes;
        if (frame.base != old.base || frame.base_depth != old.base_depth)
            dwarf::define_frame(changes, frame.base, frame.base_depth);
        for (uint32_t column = first_saved; column <= link_register; ++column) {
            if (frame.saved_depths[column] != old.saved_depths[column])
                dwarf::define_saved(changes, column, frame.saved_depths[column]);
        }
        if (!changes.empty()) {
            dwarf::advance(rules, std::exchange(distance, 0));
            rules += changes;
        }
        old = frame;
        distance += instruction_size;
    }
    return rules;
}

}  // namespace kiln::disasm
