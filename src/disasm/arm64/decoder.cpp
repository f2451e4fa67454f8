#include "disasm/arm64/decoder.hpp"

namespace kiln::disasm::arm64 {

namespace {

bool is_unconditional(Word word) { return word.is(0x7C000000, 0x14000000); }
bool is_test_branch(Word word) { return word.is(0x7E000000, 0x36000000); }
/// `b.cond`, `cbz` or `cbnz`.
bool is_conditional(Word word) { return word.is(0xFF000010, 0x54000000) || word.is(0x7E000000, 0x34000000); }
bool is_addition(Word word) { return word.is(0xBF800000, 0x91000000); }

}  // namespace

Flow Word::flow() const {
    if (is_unconditional(*this)) return field(31, 1) != 0 ? Flow::call : Flow::jump;
    if (is_conditional(*this) || is_test_branch(*this)) return Flow::branch;
    if (is(0xFE000000, 0xD6000000)) {
        const uint32_t kind = field(21, 3);
        return kind == 0 ? Flow::jump : kind == 1 ? Flow::call : Flow::leave;
    }
    const bool is_breakpoint = is(0xFFE0001F, 0xD4200000), is_undefined = is(0xFFFF0000, 0);
    return is_breakpoint || is_undefined ? Flow::trap : Flow::next;
}

std::optional<uint64_t> Word::branch_target(uint64_t address) const {
    if (is_unconditional(*this)) return address + 4 * signed_field(0, 26);
    if (is_conditional(*this)) return address + 4 * signed_field(5, 19);
    if (is_test_branch(*this)) return address + 4 * signed_field(5, 14);
    return std::nullopt;
}

std::optional<uint64_t> Word::data_address(uint64_t address) const {
    constexpr uint64_t page = 4096;
    if (is_literal_load()) return address + 4 * signed_field(5, 19);
    if (!is(0x1F000000, 0x10000000)) return std::nullopt;
    const auto distance = static_cast<uint64_t>(4 * signed_field(5, 19) + field(29, 2));
    return is_page_address() ? (address / page + distance) * page : address + distance;
}

std::optional<int64_t> Word::displacement() const {
    const bool is_vector = field(26, 1) != 0;
    if (is_addition(*this)) return (field(30, 1) != 0 ? -1 : 1) * (int64_t{field(10, 12)} << 12 * field(22, 1));
    if (is(0x3B000000, 0x39000000))
        return int64_t{field(10, 12)} << (is_vector && field(23, 1) != 0 ? 4 : field(30, 2));
    if (is(0x3B200C00, 0x38000000)) return signed_field(12, 9);
    if (is(0x3B800000, 0x29000000)) return signed_field(15, 7) * (4 << (is_vector ? field(30, 2) : field(31, 1)));
    if (is(0x3F000000, 0x08000000) || is(0x3F200C00, 0x38200000)) return 0;  // ordered, exclusive and atomic
    return std::nullopt;
}

std::optional<uint64_t> KnownRegisters::result_of(Word word, uint64_t address) const {
    if (!word.is_literal_load() && word.data_address(address)) return word.data_address(address);
    const uint32_t shift = 16 * word.field(21, 2);
    const uint64_t piece = uint64_t{word.field(5, 16)} << shift;
    if (word.is(0x7F800000, 0x52800000)) return piece;
    if (const auto old = values_[word.rd()]; old && word.is_move_keeping())
        return (*old & ~(uint64_t{0xFFFF} << shift)) | piece;
    if (const auto base = values_[word.rn()]; base && is_addition(word)) return *base + word.displacement().value_or(0);
    return std::nullopt;
}

void KnownRegisters::step(Word word, uint64_t address) {
    if (word.flow() == Flow::branch) return;
    if (word.flow() != Flow::next) return values_.fill(std::nullopt);
    // Forgetting too much only loses a name.
    const std::optional<uint64_t> result = result_of(word, address);
    if (word.is(0x0A000000, 0x08000000) && !word.is_literal_load()) {  // a load or store
        if (!word.displacement()) values_[word.rn()].reset();
        if (word.is_pair()) values_[word.field(10, 5)].reset();
        if (word.is(0x3F000000, 0x08000000)) values_[word.field(16, 5)].reset();
    }
    values_[word.rd()] = word.rd() == stack_pointer ? std::nullopt : result;
}

}  // namespace kiln::disasm::arm64
