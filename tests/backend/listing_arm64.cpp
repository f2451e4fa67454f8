#if defined(__aarch64__)

#include <aarch64/decoder-aarch64.h>
#include <aarch64/disasm-aarch64.h>
#include <fmt/format.h>

#include <vector>

#include "backend/listing.hpp"
#include "support/bits.hpp"

namespace kiln::backend {
namespace {

namespace a64 = vixl::aarch64;

class Listing {
public:
    Listing(const CompiledCode& code, const Names& names)
        : names_(names), start_(reinterpret_cast<uint64_t>(code.block.executable)), code_(code) {
        decoder_.AppendVisitor(&disassembler_);
        for (uint64_t offset = 0; offset < code.code_size; offset += 4) add(offset);
        for (uint32_t pad : code.pad_offsets) labels_[pad] = "pad";
        int count = 0;
        for (auto& [offset, label] : labels_) {
            if (label.empty()) label = fmt::format("L{}", ++count);
        }
    }

    std::string text() const {
        std::string text;
        for (const Line& line : lines_) {
            if (labels_.contains(line.offset)) text += labels_.at(line.offset) + ":\n";
            text += "  " + line.text;
            for (uint64_t target : line.targets) text += ' ' + labels_.at(target);
            text += '\n';
        }
        return text;
    }

private:
    struct Line {
        uint64_t offset;
        std::string text;
        std::vector<uint64_t> targets;
    };

    const a64::Instruction* at(uint64_t offset) const {
        return reinterpret_cast<const a64::Instruction*>(code_.block.executable + offset);
    }

    /// Advances `offset` past any further instructions that the line stands for.
    void add(uint64_t& offset) {
        const a64::Instruction* instruction = at(offset);
        decoder_.Decode(instruction);
        Line line{offset, disassembler_.GetOutput()};
        const std::string before_address = line.text.substr(0, line.text.rfind(' ', line.text.find("(addr") - 2));
        if (instruction->IsLoadLiteral()) {
            line.text = before_address + " [= " + literal(instruction) + ']';
        } else if (instruction->IsImmBranch() || instruction->IsPCRelAddressing()) {
            const auto target = reinterpret_cast<uint64_t>(instruction->GetImmPCOffsetTarget());
            line.text = before_address;
            // The page of `adrp` may happen to start with something that has a name.
            if (names_.contains(target) && !line.text.starts_with("adrp")) {
                line.text += ' ' + names_.at(target);
            } else if (instruction->IsImmBranch()) {
                line.targets = {target - start_};
            } else {
                line.text += " data";
            }
        } else if (instruction->Mask(a64::MoveWideImmediateMask) == a64::MOVZ_x) {
            name_constant(line, offset);
        } else if (!lines_.empty() && lines_.back().text.starts_with("adrp")) {
            line.text = line.text.substr(0, line.text.find('#')) + "its offset in the page";
        } else if (size_t base = line.text.find("[x28"); base != std::string::npos) {
            const size_t digits = line.text.find('#', base);
            const uint64_t field = digits == std::string::npos ? 0 : std::stoul(line.text.substr(digits + 1));
            line.text = line.text.substr(0, base) + "[thread." + thread_fields.at(field) + ']';
        }
        // VIXL repeats most immediates in decimal.
        if (line.text.ends_with(')') && !line.text.starts_with("fmov")) line.text.erase(line.text.rfind(" ("));
        for (uint64_t target : line.targets) labels_[target];
        lines_.push_back(std::move(line));
    }

    /// An address is built instead of loaded when it happens to have few bits set, and is shown the same either way.
    void name_constant(Line& line, uint64_t& offset) const {
        uint64_t value = 0;
        uint64_t end = offset;
        do {
            value |= static_cast<uint64_t>(at(end)->GetImmMoveWide()) << 16 * at(end)->GetShiftMoveWide();
            end += 4;
        } while (end < code_.code_size && at(end)->Mask(a64::MoveWideImmediateMask) == a64::MOVK_x);
        if (value <= UINT32_MAX || !names_.contains(value)) return;
        line.text = fmt::format("ldr x{}, [= {}]", at(offset)->GetRd(), names_.at(value));
        offset = end - 4;
    }

    std::string literal(const a64::Instruction* load) const {
        const auto* bytes = load->GetLiteralAddress<const uint8_t*>();
        const size_t size = load->Mask(a64::LoadLiteralMask) == a64::LDR_q_lit   ? 16
                            : load->Mask(a64::LoadLiteralMask) == a64::LDR_s_lit ? 4
                                                                                 : 8;
        if (size == 8 && names_.contains(load_unaligned<uint64_t>(bytes))) {
            return names_.at(load_unaligned<uint64_t>(bytes));
        }
        std::string text = "0x";
        for (size_t i = size; i-- != 0;) text += fmt::format("{:02x}", bytes[i]);
        return text;
    }

    const Names& names_;
    uint64_t start_;
    const CompiledCode& code_;
    a64::Decoder decoder_;
    a64::Disassembler disassembler_;
    std::vector<Line> lines_;
    std::map<uint64_t, std::string> labels_;
};

}  // namespace

std::string list_code(const CompiledCode& code, const Names& names) { return Listing(code, names).text(); }

}  // namespace kiln::backend

#endif
