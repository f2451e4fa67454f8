#include "disasm/arm64/printer.hpp"

#include <fmt/core.h>

#include "support/bits.hpp"
#include "support/error.hpp"

#if defined(__aarch64__)
#include <aarch64/disasm-aarch64.h>
#endif

namespace kiln::disasm::arm64 {

#if defined(__aarch64__)
class Printer::Speller {
public:
    Speller() { decoder_.AppendVisitor(&disassembler_); }

    /// Empty if the word is no instruction. Valid until the next call.
    std::string_view text_of(Word word) {
        decoder_.Decode(reinterpret_cast<const vixl::aarch64::Instruction*>(&word.bits));
        const std::string_view text = disassembler_.GetOutput();
        return text.starts_with("unallocated") || text.starts_with("unimplemented") ? "" : text;
    }

private:
    vixl::aarch64::Decoder decoder_;
    vixl::aarch64::Disassembler disassembler_;
};
#else
class Printer::Speller {
public:
    Speller() { fail("only kiln for Arm can list AArch64 code"); }
    static std::string_view text_of(Word /*word*/) { return {}; }
};
#endif

Printer::Printer(const x86::Code& code, const x86::ListingOptions& options, LineBuffer& out, LineBuffer& comment)
    : code_(code), options_(options), out_(out), comment_(comment), speller_(std::make_unique<Speller>()) {}

Printer::~Printer() = default;

std::string Printer::resolve(Kind kind, uint64_t value, std::string_view base) const {
    return options_.symbols != nullptr ? options_.symbols->name({kind, value, address_, base}) : std::string();
}

void Printer::put_address(Word word, Kind kind, uint64_t target) {
    const bool is_unlinked = options_.symbols != nullptr && options_.symbols->is_unlinked(address_);
    const bool is_inside = !word.is_page_address() && target - code_.address < code_.bytes.size();
    const bool is_local_jump = is_inside && kind == Kind::branch && !is_unlinked;
    // A page has no name, and a label says where a jump goes better than `function+0x4` would.
    std::string name = word.is_page_address() && !is_unlinked ? "" : resolve(kind, target);
    if (is_local_jump && (options_.inline_names || name.find("+0x") != std::string::npos)) name.clear();
    if (!name.empty() && (options_.inline_names || is_unlinked)) return out_.put_name(name);
    out_.put(is_inside ? "L" : "0x");
    out_.put_hex(is_inside && !options_.address_labels ? target - code_.address : target, is_inside ? 4 : 1);
    comment_.put_name(name);
}

std::string Printer::remark_on(Word word, size_t offset) const {
    if (options_.symbols != nullptr && options_.symbols->is_unlinked(address_)) return resolve(Kind::memory, address_);
    if (const std::optional<int64_t> displacement = word.displacement()) {
        const auto distance = static_cast<uint64_t>(*displacement);
        if (const std::optional<uint64_t> base = known_[word.rn()]) return resolve(Kind::memory, *base + distance);
        return resolve(Kind::field, distance, word.rn() == stack_pointer ? "sp" : fmt::format("x{}", word.rn()));
    }
    if (!word.is_move_keeping()) return {};
    if (const auto rest = code_.bytes.subspan(offset + instruction_size); rest.size() >= instruction_size) {
        const Word next{load_unaligned<uint32_t>(rest.data())};
        if (next.is_move_keeping() && next.rd() == word.rd()) return {};
    }
    KnownRegisters after = known_;
    after.step(word, address_);
    const std::optional<uint64_t> value = after[word.rd()];
    return value ? resolve(Kind::immediate, *value) : std::string();
}

void Printer::print(size_t offset) {
    const Word word{load_unaligned<uint32_t>(&code_.bytes[offset])};
    address_ = code_.address + offset;
    const std::string_view text = speller_->text_of(word);
    const std::optional<uint64_t> branch = word.branch_target(address_), data = word.data_address(address_);
    if (text.empty()) {
        out_.put(".inst 0x");
        out_.put_hex(word.bits, 8);
    } else if (branch || data) {
        // The text ends in a distance and then an address, in brackets.
        out_.put_name(text.substr(0, text.rfind(' ', text.rfind(" (") - 1) + 1));
        put_address(word, branch ? Kind::branch : Kind::memory, branch.value_or(data.value_or(0)));
    } else {
        // An integer immediate is repeated in decimal.
        const bool repeats = word.is(0x1F000000, 0x11000000);
        out_.put_name(repeats ? text.substr(0, text.find(" (")) : text);
        comment_.put_name(remark_on(word, offset));
    }
    known_.step(word, address_);
}

}  // namespace kiln::disasm::arm64
