#include "assembler/program.hpp"

#include <atomic>
#include <bit>
#include <cstring>

#include "assembler/encoder.hpp"
#include "support/error.hpp"

namespace kiln::assembler {

using Type = Piece::Type;

Program::Program() {
    static constinit std::atomic<uint32_t> programs_made;
    identity_ = programs_made.fetch_add(2, std::memory_order_relaxed) | 1;
    bytes_.reserve(256);
}

void Program::add(Statement& statement) {
    normalise(statement);
    Encoding encoding = encode(statement);
    std::span<const uint8_t> bytes(encoding.bytes, encoding.length);
    const x86::Operand* memory = statement.find(Kind::memory);
    if (is_direct_branch(statement)) {
        const x86::Operand& target = statement.operands[0];
        bool is_long = statement.mnemonic() == ZYDIS_MNEMONIC_CALL || statement.mnemonic() == ZYDIS_MNEMONIC_XBEGIN;
        append({.type = Type::branch,
                .field_at = static_cast<uint8_t>(encoding.length - (is_long ? 4 : 1)),
                .near = statement.near,
                .label = target.kind == Kind::label ? index_of(target.address.label) : Piece::no_label,
                .addend = target.address.displacement},
               bytes);
    } else if (memory && memory->address.label) {
        append({.type = Type::rip_reference,
                .field_at = encoding.displacement_at,
                .label = index_of(memory->address.label),
                .addend = memory->address.displacement},
               bytes);
    } else {
        append(bytes);
    }
}

void Program::add_data(std::span<const uint8_t> bytes) { append({.type = Type::data}, bytes); }

void Program::add_integer(int64_t value, unsigned size) {
    uint8_t bytes[8];
    store_integer(bytes, value, size);
    add_data({bytes, size});
}

void Program::add_label_value(x86::Label label, x86::Label subtracted, int64_t addend, unsigned size) {
    if (!subtracted && size != 8) fail("a label's address takes 8 bytes");
    constexpr uint8_t zeros[8] = {};
    append({.type = Type::label_value,
            .label = index_of(label),
            .subtracted = subtracted ? index_of(subtracted) : Piece::no_label,
            .addend = addend},
           {zeros, size});
}

void Program::add_padding(uint64_t boundary) {
    if (!std::has_single_bit(boundary) || boundary > max_alignment) {
        fail("an alignment is a power of two up to {}, not {}", max_alignment, boundary);
    }
    append({.type = Type::padding, .addend = static_cast<int64_t>(boundary)}, {});
}

x86::Label Program::make_label() {
    labels_.emplace_back();
    return {identity_, static_cast<uint32_t>(labels_.size() - 1)};
}

void Program::bind(x86::Label label) {
    if (is_bound(label)) fail("label {} is bound twice", label.index);
    labels_[label.index] = {static_cast<uint32_t>(bytes_.size()), static_cast<uint32_t>(pieces_.size()), stretch_};
}

void Program::bind_past_lock(x86::Label label, x86::Label anchor) {
    constexpr uint8_t lock_prefix = 0xf0;
    Place place = labels_[index_of(anchor)];
    if (place.offset >= bytes_.size() || bytes_[place.offset] != lock_prefix) return;
    labels_[index_of(label)] = {place.offset + 1, place.pieces_before, place.stretch};
}

std::optional<int64_t> Program::distance(x86::Label from, x86::Label to) const {
    if (!is_bound(from) || !is_bound(to)) return std::nullopt;
    const Place& start = labels_[from.index];
    const Place& end = labels_[to.index];
    if (start.stretch != end.stretch) return std::nullopt;
    return int64_t{end.offset} - start.offset;
}

void Program::rewind(Mark mark) {
    bytes_.resize(mark.bytes);
    pieces_.resize(mark.pieces);
    labels_.resize(mark.labels);
}

uint32_t Program::index_of(x86::Label label) const {
    if (label.owner != identity_ || label.index >= labels_.size()) fail("the label was not made by this assembler");
    return label.index;
}

void Program::append(std::span<const uint8_t> bytes) {
    if (bytes.size() > max_program_size - bytes_.size()) fail("the code is larger than {} MiB", max_program_size >> 20);
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

void Program::append(Piece piece, std::span<const uint8_t> bytes) {
    piece.offset = static_cast<uint32_t>(bytes_.size());
    piece.length = static_cast<uint32_t>(bytes.size());
    piece.source = source_;
    append(bytes);
    pieces_.push_back(piece);
    stretch_ += piece.type == Type::branch || piece.type == Type::padding;
}

void store_integer(uint8_t* destination, int64_t value, unsigned size) {
    if (size < 8 && value >> (8 * size) != 0 && value >> (8 * size - 1) != -1) {
        fail("{:#x} does not fit in {} bits", value, 8 * size);
    }
    std::memcpy(destination, &value, size);
}

}  // namespace kiln::assembler
