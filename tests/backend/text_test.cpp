// IR to a listing of machine code; see text_cases.hpp. The IR is not optimised. The one option is `few-registers`. The
// back end reads the shapes of types, so the input may name `type:instance` and `type:int_array`.

#include <fmt/format.h>

#include <kiln/disassembler.hpp>
#include <map>
#include <regex>

#include "backend/test_runtime.hpp"
#include "support/object_shape.hpp"
#include "text_cases.hpp"

namespace kiln::backend {
namespace {

using Kind = x86::Reference::Kind;

struct ShapedType {
    std::byte start[object_shape_offset];
    ObjectShape shape;
};

const std::map<std::string, ShapedType> shaped_types = {
    {"instance", {.shape = {.fixed_size = 24}}},
    {"int_array", {.shape = {.fixed_size = 17, .element_size = 4, .elements_offset = 16}}},
};

/// Names whatever depends on where the stubs and the heap happen to be, or on the layout of the thread.
class Names final : public x86::SymbolResolver {
public:
    explicit Names(TestRuntime& runtime) {
        for (const auto& [name, type] : shaped_types) add(&type, name);
        for (const code::Symbol& stub : runtime.backend().stubs()) add(stub.start, stub.name);
        add(runtime.cards().cards, "cards");
        values_[runtime.cards().card_mask] = "card_mask";
    }

    std::string name(const x86::Reference& reference) const override {
#define KILN_FIELD(field) \
    { offsetof(ir::ThreadState, field), #field }
        static const std::map<uint64_t, std::string> thread = {
            KILN_FIELD(limit),      KILN_FIELD(allocation.next), KILN_FIELD(allocation.limit), KILN_FIELD(pending),
            KILN_FIELD(exit.frame), KILN_FIELD(exit.stack),      KILN_FIELD(stopped_stack),    KILN_FIELD(caught)};
#undef KILN_FIELD
        if (reference.kind == Kind::field && reference.base != "r15") return {};
        const auto& names = reference.kind == Kind::field ? thread : values_;
        auto found = names.find(reference.value);
        return found == names.end() ? "" : found->second;
    }

private:
    void add(const void* address, std::string name) { values_[reinterpret_cast<uintptr_t>(address)] = std::move(name); }

    std::map<uint64_t, std::string> values_;
};

/// Only the offsets that something refers to get labels, and those are numbered in order, so that a change to one
/// instruction changes one line. An entry of the constant pool is shown as `[= value]`, and a jump table as its labels.
class Listing {
public:
    Listing(const CompiledCode& code, const Names& names)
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

    const Names& names_;
    std::span<const uint8_t> bytes_;
    uint64_t start_;
    uint32_t code_size_;
    std::vector<Line> lines_;
    std::map<uint64_t, std::string> labels_;
};

std::string compiled(const std::string& input, const std::string& options) {
    EXPECT_TRUE(options.empty() || options == "few-registers");
    TestRuntime runtime;
    std::string text = input;
    for (const auto& [name, type] : shaped_types) {
        text = std::regex_replace(text, std::regex("type:" + name), fmt::format("type:{}", fmt::ptr(&type)));
    }
    const Compiled& function = runtime.compile(text, {.few_registers = options == "few-registers"});
    return Listing(function.code, Names(runtime)).text();
}

TEST(Listings, AreTheExpectedText) { text_cases::check("tests/backend/cases", compiled); }

}  // namespace
}  // namespace kiln::backend
