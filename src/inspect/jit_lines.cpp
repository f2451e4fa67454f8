#include "inspect/jit_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "cil/decoder.hpp"
#include "cil/literals.hpp"
#include "ir/execution.hpp"
#include "types/source_names.hpp"

namespace kiln::inspect {
namespace {

using Line = Compilation::Line;
using Kind = x86::Reference::Kind;

constexpr bool is_arm = host_processor == Processor::arm64;
constexpr std::string_view thread_register = is_arm ? "x28" : "r15";

#define KILN_THREAD_FIELD(field) \
    { offsetof(ir::ThreadState, field), "thread." #field }
constexpr std::pair<size_t, std::string_view> thread_fields[] = {
    KILN_THREAD_FIELD(limit),
    KILN_THREAD_FIELD(allocation.next),
    KILN_THREAD_FIELD(allocation.limit),
    KILN_THREAD_FIELD(pending),
    KILN_THREAD_FIELD(exit.frame),
    KILN_THREAD_FIELD(exit.stack),
    KILN_THREAD_FIELD(stopped_stack),
    KILN_THREAD_FIELD(caught),
    KILN_THREAD_FIELD(caught_by),
    KILN_THREAD_FIELD(static_blocks),
    KILN_THREAD_FIELD(static_block_count),
};
#undef KILN_THREAD_FIELD

std::string label(uint64_t offset) { return fmt::format("L{:04x}", offset); }

std::string_view mnemonic_of(std::string_view text) { return text.substr(0, text.find(' ')); }

/// What follows the mnemonic, up to any comma.
std::string_view first_operand(std::string_view text) {
    text.remove_prefix(std::min(text.size(), mnemonic_of(text).size() + 1));
    return text.substr(0, text.find(','));
}

/// The inverse of `label`.
std::optional<uint32_t> label_in(std::string_view text) {
    uint32_t offset = 0;
    if (!text.starts_with('L')) return {};
    const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), offset, 16);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(offset) : std::nullopt;
}

/// `[1.5, 2.5]`, or `[1.5] x 4` if the lanes are equal.
template <class Lane>
std::string lanes_text(metadata::Bytes bytes) {
    std::vector<std::string> lanes;
    for (size_t at = 0; at + sizeof(Lane) <= bytes.size(); at += sizeof(Lane)) {
        const auto lane = load_unaligned<Lane>(&bytes[at]);
        if constexpr (std::is_integral_v<Lane>) {
            lanes.push_back(fmt::format("{:#x}", lane));
        } else {
            cil::append_float(lanes.emplace_back(), lane);
        }
    }
    if (lanes.size() == 1) return lanes[0];
    if (std::equal(lanes.begin() + 1, lanes.end(), lanes.begin()))
        return fmt::format("[{}] x {}", lanes[0], lanes.size());
    std::string text;
    for (const std::string& lane : lanes) text += (text.empty() ? "[" : ", ") + lane;
    return text + ']';
}

size_t operand_size(std::string_view text) {
    constexpr std::pair<std::string_view, size_t> sizes[] = {
        {"ymmword", 32}, {"xmmword", 16}, {"qword", 8}, {"dword", 4}, {"word", 2}};
    for (const auto& [keyword, size] : sizes) {
        if (text.find(keyword) != text.npos) return size;
    }
    return 1;
}

/// Bit masks read better as integers, although their instructions are for floats.
bool is_float_arithmetic(std::string_view mnemonic) {
    constexpr std::string_view bitwise[] = {"vand", "vor", "vxor", "vp", "vmovup", "vmovap"};
    const auto begins = [&](std::string_view start) { return mnemonic.starts_with(start); };
    return mnemonic.starts_with('v') && std::none_of(std::begin(bitwise), std::end(bitwise), begins);
}

class Annotator final : public x86::SymbolResolver {
public:
    Annotator(const vm::MachineCode& code, const x86::ProcessSymbols& process)
        : code_(code),
          process_(process),
          block_(reinterpret_cast<const uint8_t*>(code.block.bytes().data()), code.block.bytes().size()),
          start_(reinterpret_cast<uintptr_t>(block_.data())) {}

    std::string name(const x86::Reference& reference) const override {
        if (reference.kind == Kind::field) {
            for (const auto& [offset, field] : thread_fields) {
                if (reference.base == thread_register && reference.value == offset) return std::string(field);
            }
            return {};
        }
        if (reference.kind == Kind::memory && reference.value - start_ <= block_.size()) {
            data_ = static_cast<uint32_t>(reference.value - start_);
            return label(*data_);
        }
        return last_name_ = name_of(reference.value);
    }

    std::vector<Line> run() {
        x86::Disassembler disassembler(x86::live_code(block_.data(), code_.size),
                                       {.symbols = this, .inline_names = true});
        auto position = code_.positions.begin();
        vm::MachineCode::Position origin{};
        for (x86::Instruction instruction; disassembler.next(instruction);) {
            const auto offset = static_cast<uint32_t>(instruction.address - start_);
            while (position != code_.positions.end() && position->code_offset <= offset) origin = *position++;
            lines_.push_back({offset,
                              {instruction.bytes.begin(), instruction.bytes.end()},
                              std::string(instruction.text),
                              std::string(instruction.comment),
                              {},
                              origin.frame,
                              origin.il_offset});
            references_.push_back({std::exchange(last_name_, {}), std::exchange(data_, {})});
            if (references_.back().data) data_starts_.insert(*references_.back().data);
        }
        for (size_t i = 0; i < lines_.size(); ++i) is_arm ? find_arm_targets(i) : find_x86_targets(i);
        for (const Line& line : lines_) joins_.insert(line.targets.begin(), line.targets.end());
        for (size_t i = 0; i < lines_.size(); ++i) is_arm ? explain_arm(i) : explain_x86(i);
        return std::move(lines_);
    }

private:
    /// What one instruction refers to.
    struct References {
        std::string name;
        std::optional<uint32_t> data;
    };

    std::string name_of(uint64_t address) const {
        std::string found = code_.names.find(address);
        return found.empty() ? process_.name({Kind::memory, address}) : found;
    }

    std::vector<uint32_t> jump_table_at(uint32_t table) const {
        const auto next = data_starts_.upper_bound(table);
        const size_t end = next != data_starts_.end() ? *next : block_.size();
        std::vector<uint32_t> targets;
        for (size_t at = table; at + 8 <= end; at += 8) {
            const uint64_t target = load_unaligned<uint64_t>(&block_[at]) - start_;
            if (target >= code_.size) break;
            targets.push_back(static_cast<uint32_t>(target));
        }
        return targets;
    }

    void jump_through(Line& line, uint32_t table) const {
        line.targets = jump_table_at(table);
        for (const uint32_t entry : line.targets) line.comment += (line.comment.empty() ? "" : ", ") + label(entry);
    }

    void find_x86_targets(size_t index) {
        Line& line = lines_[index];
        if (!line.text.starts_with('j')) return;
        if (const std::optional<uint32_t> target = label_in(first_operand(line.text))) {
            line.targets = {*target};
        } else if (index > 0 && references_[index - 1].data && lines_[index - 1].text.starts_with("lea ")) {
            jump_through(line, *references_[index - 1].data);
        }
    }

    void find_arm_targets(size_t index) {
        Line& line = lines_[index];
        const std::optional<uint32_t> target = label_in(std::string_view(line.text).substr(line.text.rfind(' ') + 1));
        if (target && !references_[index].data && !line.text.starts_with("bl ")) line.targets = {*target};
        // The table's address, a load from it, and the jump.
        if (line.text.starts_with("br ") && index >= 2 && references_[index - 2].data &&
            !lines_[index - 2].text.starts_with("ld"))
            jump_through(line, *references_[index - 2].data);
    }

    std::string constant_text(std::string_view text, uint32_t offset) const {
        const metadata::Bytes bytes = block_.subspan(offset, std::min(operand_size(text), block_.size() - offset));
        const std::string_view mnemonic = mnemonic_of(text);
        if (is_float_arithmetic(mnemonic)) {
            if (mnemonic.ends_with("sd") || mnemonic.ends_with("pd")) return lanes_text<double>(bytes);
            if (mnemonic.ends_with("ss") || mnemonic.ends_with("ps")) return lanes_text<float>(bytes);
        }
        std::string found = bytes.size() == 8 ? name_of(load_unaligned<uint64_t>(bytes.data())) : "";
        if (!found.empty()) return found;
        if (bytes.size() < 4) return bytes.size() == 1 ? lanes_text<uint8_t>(bytes) : lanes_text<uint16_t>(bytes);
        const bool has_wide_lanes = bytes.size() == 8 || mnemonic.ends_with('q') || mnemonic.ends_with("pd");
        return has_wide_lanes && bytes.size() > 4 ? lanes_text<uint64_t>(bytes) : lanes_text<uint32_t>(bytes);
    }

    /// The symbol last moved into the register, if that move is on every path to this line.
    std::string name_in_register(size_t index, std::string_view reg) const {
        const std::string lower_half = reg == "rax" ? "eax" : std::string(reg) + 'd';
        while (index > 0 && !joins_.contains(lines_[index].offset)) {
            const std::string_view text = lines_[--index].text;
            const std::string_view destination = first_operand(text);
            if (destination == reg || destination == lower_half || text.starts_with("call ")) {
                return text.starts_with("mov ") ? references_[index].name : "";
            }
        }
        return {};
    }

    /// The callee named by the CIL instruction that this line came from.
    std::string declared_callee(const Line& line) const {
        types::Method* method = code_.frames[line.frame].cil;
        if (method == nullptr || !line.il_offset) return "function pointer";
        cil::Instruction call = cil::decode(method->body().code, *line.il_offset);
        while (call.op == cil::Op::constrained || call.op == cil::Op::tail)
            call = cil::decode(method->body().code, call.next);
        if (call.info().operand != cil::OperandKind::method) return "function pointer";
        types::Method* callee = method->assembly()->resolve_method(call.token(), method->context());
        return (call.op == cil::Op::callvirt && callee->is_virtual() ? "virtual " : "") + types::source_name(callee);
    }

    /// The register's letter gives the constant's size and kind.
    std::string arm_constant_text(char letter, uint32_t offset) const {
        const size_t size = letter == 'q' ? 16 : letter == 'w' || letter == 's' ? 4 : 8;
        const metadata::Bytes bytes = block_.subspan(offset, std::min(size, block_.size() - offset));
        if (letter == 's' || letter == 'd') return letter == 's' ? lanes_text<float>(bytes) : lanes_text<double>(bytes);
        if (bytes.size() != 8) return lanes_text<uint32_t>(bytes);
        const std::string found = name_of(load_unaligned<uint64_t>(bytes.data()));
        return found.empty() ? lanes_text<uint64_t>(bytes) : found;
    }

    /// The name of the constant last put in x9, which holds a call's target, if that is on every path to this line.
    std::string arm_callee(size_t index) const {
        while (index > 0 && !joins_.contains(lines_[index].offset)) {
            const Line& line = lines_[--index];
            if (line.text.starts_with("bl")) break;
            if (first_operand(line.text) != "x9" && first_operand(line.text) != "w9") continue;
            return line.text.find('[') == std::string::npos && !line.comment.starts_with("0x") ? line.comment : "";
        }
        return {};
    }

    void explain_arm(size_t index) {
        Line& line = lines_[index];
        if (line.text == "bl L0000") {
            line.comment = types::source_name(code_.frames[0].method);
        } else if (references_[index].data && line.text.starts_with("ldr ")) {
            if (line.text.find('[') == std::string::npos || lines_[index - 1].text.starts_with("add "))
                line.comment = arm_constant_text(first_operand(line.text)[0], *references_[index].data);
        } else if (line.text == "blr x9" || line.text == "blr x16" || line.text == "br x16") {
            line.comment = arm_callee(index);
            if (line.comment.empty()) line.comment = declared_callee(line);
        }
    }

    void explain_x86(size_t index) {
        Line& line = lines_[index];
        const std::string_view operand = first_operand(line.text);
        if (line.text == "call L0000") {
            line.comment = types::source_name(code_.frames[0].method);
        } else if (references_[index].data) {
            if (!line.text.starts_with("lea ")) line.comment = constant_text(line.text, *references_[index].data);
        } else if (operand == "r11" || operand == "qword ptr [rax]") {
            if (!line.text.starts_with("call ") && !line.text.starts_with("jmp ")) return;
            line.comment = name_in_register(index, operand == "r11" ? "r11" : "rax");
            if (line.comment.empty()) line.comment = declared_callee(line);
        }
    }

    const vm::MachineCode& code_;
    const x86::ProcessSymbols& process_;
    const metadata::Bytes block_;
    const uint64_t start_;
    std::vector<Line> lines_;
    std::vector<References> references_;
    std::set<uint32_t> data_starts_;
    std::set<uint32_t> joins_;
    // Of the instruction that is being disassembled.
    mutable std::string last_name_;
    mutable std::optional<uint32_t> data_;
};

}  // namespace

std::vector<Line> lines_of(const vm::MachineCode& code, const x86::ProcessSymbols& process) {
    return Annotator(code, process).run();
}

}  // namespace kiln::inspect
