#include "assembler/layout.hpp"

#include <algorithm>
#include <cstring>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using Type = Piece::Type;

constexpr uint8_t short_jump = 0xeb;
constexpr uint8_t near_jump = 0xe9;

bool fits_i8(int64_t value) { return value == static_cast<int8_t>(value); }
bool is_short(const Piece& branch) { return branch.length - branch.field_at == 1; }

/// The bytes that a short branch gains in its long form; 0 for `loop` and `jrcxz`, which have none.
uint32_t growth_of(uint8_t opcode) { return opcode == short_jump ? 3 : (opcode & 0xf0) == 0x70 ? 4 : 0; }

int64_t wrapping_sum(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }

}  // namespace

Layout::Layout(const Program& program, std::optional<uint64_t> address)
    : arranged_(program.has_sections() ? std::make_unique<Program::Arranged>(program.arrange(address ? 16 : page_size))
                                       : nullptr),
      program_(arranged_ ? arranged_->program : program),
      address_(address),
      body_size_(program.bytes().size()),
      variables_start_(body_size_) {
    if (program_.pieces().empty()) return;
    check_labels();
    placed_.resize(program_.pieces().size() + 1);
    // Branch relaxation. Branches only grow, so it terminates; a contrived chain that grows one branch a round is cut
    // short.
    constexpr int patience = 32;
    place();
    for (int round = 0; widen_branches(round >= patience); ++round) place();
    write();
}

void Layout::check_labels() const {
    for (const Piece& piece : program_.pieces()) {
        for (uint32_t label : {piece.label, piece.subtracted}) {
            if (label == Piece::no_label || program_.labels()[label].is_bound()) continue;
            fail("label {} is used but never bound", label);
        }
    }
}

void Layout::place() {
    uint32_t shift = 0;
    for (size_t i = 0; i < program_.pieces().size(); ++i) {
        const Piece& piece = program_.pieces()[i];
        placed_[i].shift = shift;
        if (piece.type == Type::padding) {
            uint64_t here = address_.value_or(0) + piece.offset + shift;
            placed_[i].growth = static_cast<uint32_t>(align_up(here, piece.addend) - here);
        }
        shift += placed_[i].growth;
        if (shift > max_program_size) throw SourceError(piece.source, "there is too much padding");
    }
    placed_.back().shift = shift;
}

bool Layout::widen_branches(bool all) {
    bool changed = false;
    for (size_t i = 0; i < program_.pieces().size(); ++i) {
        const Piece& piece = program_.pieces()[i];
        if (piece.type != Type::branch || !is_short(piece) || placed_[i].growth != 0) continue;
        std::optional<int64_t> distance = branch_distance(piece, piece.offset + placed_[i].shift + piece.length);
        if (!all && !piece.near && distance && fits_i8(*distance)) continue;
        placed_[i].growth = growth_of(program_.bytes()[piece.offset + piece.field_at - 1]);
        changed |= placed_[i].growth != 0;
    }
    return changed;
}

int64_t Layout::offset_of(uint32_t label) const {
    const Program::Place& place = program_.labels()[label];
    return int64_t{place.offset} + (placed_.empty() ? 0 : placed_[place.pieces_before].shift);
}

/// From `end`, the offset after the branch; nothing if the branch needs a veneer.
std::optional<int64_t> Layout::branch_distance(const Piece& piece, int64_t end) const {
    if (piece.label != Piece::no_label) return wrapping_sum(piece.addend, offset_of(piece.label) - end);
    if (!address_) return std::nullopt;
    auto distance = static_cast<int64_t>(static_cast<uint64_t>(piece.addend) - *address_ - end);
    return fits_i32(distance) ? std::optional(distance) : std::nullopt;
}

void Layout::write() {
    const std::vector<uint8_t>& source = program_.bytes();
    bytes_.resize(source.size() + placed_.back().shift);
    const bool has_variables = arranged_ && arranged_->variables_start;
    body_size_ = arranged_ ? offset_of(arranged_->code_end.index) : bytes_.size();
    veneers_end_ = has_variables ? offset_of(arranged_->veneers.index) : bytes_.size();
    size_t copied = 0;
    for (size_t i = 0; i < program_.pieces().size(); ++i) {
        const Piece& piece = program_.pieces()[i];
        size_t end = piece.offset + piece.length;
        std::copy(source.data() + copied, source.data() + end, bytes_.data() + copied + placed_[i].shift);
        copied = end;
        try {
            write_piece(piece, placed_[i]);
        } catch (const Error& error) {
            throw SourceError(piece.source, error.what());
        }
    }
    std::copy(source.data() + copied, source.data() + source.size(), bytes_.data() + copied + placed_.back().shift);
    for (auto [target, start] : veneers_) {
        constexpr uint8_t jump_through_next[] = {0xff, 0x25, 0, 0, 0, 0};
        bytes_.resize(std::max(bytes_.size(), veneers_end_));
        std::memcpy(&bytes_[start], jump_through_next, sizeof jump_through_next);
        store_unaligned(&bytes_[start + sizeof jump_through_next], target);
    }
    variables_start_ = has_variables ? offset_of(arranged_->variables_start.index) : bytes_.size();
    if (address_) relocate(bytes_.data(), *address_);
}

void Layout::write_piece(const Piece& piece, Placed placed) {
    uint32_t start = piece.offset + placed.shift;
    uint32_t end = start + piece.length + placed.growth;
    switch (piece.type) {
    case Type::branch: return write_branch(piece, start, placed.growth);
    case Type::rip_reference: {
        int64_t distance = piece.addend + offset_of(piece.label) - end;
        if (!fits_i32(distance)) fail("the address is more than 2 GiB away");
        store_unaligned(&bytes_[start + piece.field_at], static_cast<int32_t>(distance));
        label_users_.push_back(start);
        takes_label_address_ = true;
        return;
    }
    case Type::absolute_reference: return write_absolute(piece, start + piece.field_at);
    case Type::label_value: write_label_value(piece, start); break;
    case Type::padding:
        if (end != start && !piece.zero_filled) ZydisEncoderNopFill(&bytes_[start], placed.growth);
        alignment_ = std::clamp<size_t>(piece.addend, alignment_, max_alignment);
        break;
    case Type::data: break;
    }
    if (start >= body_size_) return;
    if (data_.empty() || data_.back().end != start) data_.push_back({start, start});
    data_.back().end = end;
}

void Layout::write_branch(const Piece& piece, uint32_t start, uint32_t growth) {
    uint32_t end = start + piece.length + growth;
    std::optional<int64_t> known = branch_distance(piece, end);
    int64_t distance = known ? *known : int64_t{veneer_to(piece.addend)} - end;
    if (!known) veneer_users_.push_back(start);
    uint8_t* opcode = &bytes_[start + piece.field_at - 1];
    if (is_short(piece) && growth == 0) {
        if (!fits_i8(distance)) fail("`loop` and `jrcxz` reach only 128 bytes, and the target is {} away", distance);
        opcode[1] = static_cast<uint8_t>(distance);
        return;
    }
    if (!fits_i32(distance)) fail("the target is more than 2 GiB away");
    if (growth != 0 && *opcode == short_jump) {
        *opcode = near_jump;
    } else if (growth != 0) {
        opcode[1] = opcode[0] + 0x10;
        opcode[0] = 0x0f;
    }
    store_unaligned(&bytes_[end - 4], static_cast<int32_t>(distance));
}

void Layout::write_label_value(const Piece& piece, uint32_t start) {
    bool absolute = piece.subtracted == Piece::no_label;
    int64_t value = offset_of(piece.label) - (absolute ? 0 : offset_of(piece.subtracted));
    store_integer(&bytes_[start], wrapping_sum(value, piece.addend), piece.length);
    if (absolute) absolute_fields_.push_back(start);
    takes_label_address_ = true;
}

void Layout::write_absolute(const Piece& piece, uint32_t field) {
    int64_t value = wrapping_sum(offset_of(piece.label), piece.addend);
    if (piece.field_size == 4 && !fits_i32(value)) fail("the address is more than 2 GiB away");
    store_integer(&bytes_[field], value, piece.field_size);
    (piece.field_size == 4 ? narrow_fields_ : absolute_fields_).push_back(field);
    takes_label_address_ = true;
}

uint32_t Layout::veneer_to(uint64_t target) {
    auto [veneer, is_new] = veneers_.try_emplace(target, veneers_end_);
    if (is_new) veneers_end_ += veneer_size;
    return veneer->second;
}

bool Layout::branches_to_veneer(size_t instruction) const {
    return std::binary_search(veneer_users_.begin(), veneer_users_.end(), instruction);
}

bool Layout::refers_to_label(size_t instruction) const {
    return std::binary_search(label_users_.begin(), label_users_.end(), instruction);
}

void Layout::relocate(uint8_t* copy, uint64_t address) const {
    for (uint32_t field : absolute_fields_)
        store_unaligned(copy + field, load_unaligned<uint64_t>(copy + field) + address);
    for (uint32_t field : narrow_fields_) {
        int64_t value = wrapping_sum(load_unaligned<int32_t>(copy + field), static_cast<int64_t>(address));
        if (!fits_i32(value)) fail("the code holds a label's address in 32 bits, so it cannot run at {:#x}", address);
        store_unaligned(copy + field, static_cast<int32_t>(value));
    }
}

}  // namespace kiln::assembler
