#if defined(__x86_64__)

#include <fmt/format.h>

#include <kiln/disassembler.hpp>
#include <regex>

#include "backend/listing.hpp"
#include "support/bits.hpp"

namespace kiln::backend {
namespace {

using Kind = x86::Reference::Kind;

class Resolver final : public x86::SymbolResolver {
public:
    explicit Resolver(const Names& values) : values_(values) {}

    std::string name(const x86::Reference& reference) const override {
        if (reference.kind == Kind::field && reference.base != "r15") return {};
        const Names& names = reference.kind == Kind::field ? thread_fields : values_;
        auto found = names.find(reference.value);
        return found == names.end() ? "" : found->second;
    }

private:
    const Names& values_;
};

class Listing {
public:
    Listing(const CompiledCode& code, const Resolver& names)
        : names_(names),
          bytes_(reinterpret_cast<const uint8_t*>(code.block.executable), code.block.size),
          start_(reinterpret_cast<uintptr_t>(bytes_.data())),
          code_size_(code.code_size) {
        x86::Disassembler disassembler({bytes_.first(code_size_), start_}, {.symbols = &names, .inline_names = true});
        for (x86::Instruction instruction; disassembler.next(instruction);) add(instruction);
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

    void add(const x86::Instruction& instruction) {
        static const std::regex branch(R"((\w+) (?:\w+ )?L([0-9a-f]{4}))"), data(R"((\w+ ptr )?\[rip[^\]]*\])");
        Line line{instruction.address - start_, std::string(instruction.text)};
        if (line.text.starts_with("nop")) line.text = "nop";
        if (size_t at = line.text.find("[r15"); at != std::string::npos && !instruction.comment.empty()) {
            line.text.replace(at + 1, line.text.find(']', at) - at - 1, "thread." + std::string(instruction.comment));
        }
        std::smatch match;
        if (std::regex_match(line.text, match, branch)) {
            line.targets = {std::stoul(match[2], nullptr, 16)};
            line.text = match[1];
        } else if (std::regex_search(line.text, match, data)) {
            uint64_t offset = data_offset(instruction);
            if (!match[1].matched) line.targets = jump_table_at(offset);
            line.text = match.prefix().str() + constant_at(offset, match[1]) + match.suffix().str();
        }
        for (uint64_t target : line.targets) labels_[target];
        lines_.push_back(std::move(line));
    }

    /// Of the rip-relative operand.
    uint64_t data_offset(const x86::Instruction& instruction) const {
        struct Recorder final : x86::SymbolResolver {
            std::string name(const x86::Reference& reference) const override {
                if (reference.kind == Kind::memory) address = reference.value;
                return {};
            }
            mutable uint64_t address = 0;
        } recorder;
        x86::disassemble({instruction.bytes, instruction.address}, {.symbols = &recorder});
        return recorder.address - start_;
    }

    std::vector<uint64_t> jump_table_at(uint64_t offset) const {
        std::vector<uint64_t> targets;
        for (; offset + 8 <= bytes_.size(); offset += 8) {
            uint64_t target = load_unaligned<uint64_t>(&bytes_[offset]) - start_;
            if (target >= code_size_) break;
            targets.push_back(target);
        }
        return targets;
    }

    std::string constant_at(uint64_t offset, const std::string& keyword) const {
        static const std::map<std::string, size_t> sizes = {
            {"dword ptr ", 4}, {"qword ptr ", 8}, {"xmmword ptr ", 16}, {"ymmword ptr ", 32}};
        if (keyword.empty()) return "table";
        if (sizes.at(keyword) == 8) {
            std::string name = names_.name({Kind::immediate, load_unaligned<uint64_t>(&bytes_[offset])});
            if (!name.empty()) return "[= " + name + ']';
        }
        std::string text = "[= 0x";
        for (size_t i = sizes.at(keyword); i-- != 0;) text += fmt::format("{:02x}", bytes_[offset + i]);
        return text + ']';
    }

    const Resolver& names_;
    std::span<const uint8_t> bytes_;
    uint64_t start_;
    uint32_t code_size_;
    std::vector<Line> lines_;
    std::map<uint64_t, std::string> labels_;
};

}  // namespace

std::string list_code(const CompiledCode& code, const Names& names) { return Listing(code, Resolver(names)).text(); }

}  // namespace kiln::backend

#endif
