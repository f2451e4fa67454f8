#include "assembler/program.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <set>
#include <utility>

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
    if (statement.absolute) return add_absolute(statement);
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

/// Encodes a stand-in for the label, large enough to need the whole field.
void Program::add_absolute(Statement& statement) {
    x86::Operand* operand = statement.find(Kind::label);
    const bool immediate = operand != nullptr;
    if (!immediate) operand = statement.find(Kind::memory);
    const x86::Operand& first = statement.operands[0];
    const bool wide = immediate && statement.mnemonic() == ZYDIS_MNEMONIC_MOV && first.kind == Kind::reg &&
                      first.reg.kind == x86::RegisterKind::gp64;
    Piece piece{.type = Type::absolute_reference,
                .field_size = static_cast<uint8_t>(wide ? 8 : 4),
                .label = index_of(std::exchange(operand->address.label, {})),
                .addend = std::exchange(operand->address.displacement, wide ? INT64_MAX : INT32_MAX)};
    if (immediate) operand->kind = Kind::immediate;
    for (const x86::Operand& other : statement.list()) {
        if (other.address.label) fail("an instruction can refer to one label only");
    }
    normalise(statement);
    Encoding encoding = encode(statement);
    piece.field_at = immediate ? encoding.length - piece.field_size : encoding.displacement_at;
    append(piece, {encoding.bytes, encoding.length});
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
    append({.type = Type::padding,
            .zero_filled = section().kind != Section::Kind::code,
            .addend = static_cast<int64_t>(boundary)},
           {});
}

x86::Label Program::make_label() {
    labels_.emplace_back();
    return {identity_, static_cast<uint32_t>(labels_.size() - 1)};
}

void Program::bind(x86::Label label) {
    if (is_bound(label)) fail("label {} is bound twice", label.index);
    labels_[label.index] = {static_cast<uint32_t>(bytes_.size()), static_cast<uint32_t>(pieces_.size()), stretch_,
                            static_cast<uint32_t>(runs_.size())};
}

void Program::bind_past_lock(x86::Label label, x86::Label anchor) {
    constexpr uint8_t lock_prefix = 0xf0;
    Place place = labels_[index_of(anchor)];
    if (place.offset >= bytes_.size() || bytes_[place.offset] != lock_prefix) return;
    bind_after(label, anchor, 1);
}

void Program::bind_after(x86::Label label, x86::Label anchor, int64_t distance) {
    Place place = labels_[index_of(anchor)];
    size_t end = place.run < runs_.size() ? runs_[place.run].offset : bytes_.size();
    if (distance < 0 || static_cast<size_t>(distance) > end - place.offset)
        fail("the name would lie outside its section");
    place.offset += static_cast<uint32_t>(distance);
    labels_[index_of(label)] = place;
}

void Program::enter(Section section) {
    if (section == this->section()) return;
    runs_.push_back({section, static_cast<uint32_t>(bytes_.size()), static_cast<uint32_t>(pieces_.size())});
    ++stretch_;
}

Section Program::section_of(x86::Label label) const {
    uint32_t run = labels_[index_of(label)].run;
    return run == 0 ? Section() : runs_[run - 1].section;
}

Program::Arranged Program::arrange(size_t variables_alignment) const {
    std::vector<Run> runs(1);
    runs.insert(runs.end(), runs_.begin(), runs_.end());
    std::vector<size_t> order(runs.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return runs[a].section < runs[b].section; });
    runs.push_back({{}, static_cast<uint32_t>(bytes_.size()), static_cast<uint32_t>(pieces_.size())});

    Arranged result;
    Program& out = result.program;
    out.labels_ = labels_;
    auto here = [&] {
        x86::Label label = out.make_label();
        out.bind(label);
        return label;
    };
    std::vector<Run> moved(order.size());
    for (size_t i : order) {
        const Run& run = runs[i];
        const Run& next = runs[i + 1];
        if (run.section.kind != Section::Kind::code && !result.code_end) result.code_end = here();
        if (run.section.kind == Section::Kind::variables && next.offset != run.offset && !result.variables_start) {
            result.veneers = here();
            std::set<int64_t> targets;
            for (const Piece& piece : pieces_) {
                if (piece.type == Type::branch && piece.label == Piece::no_label) targets.insert(piece.addend);
            }
            out.add_data(std::vector<uint8_t>(targets.size() * veneer_size));
            out.append(
                {.type = Type::padding, .zero_filled = true, .addend = static_cast<int64_t>(variables_alignment)}, {});
            result.variables_start = here();
        }
        moved[i] = {run.section, static_cast<uint32_t>(out.bytes_.size()), static_cast<uint32_t>(out.pieces_.size())};
        out.append(std::span(bytes_).subspan(run.offset, next.offset - run.offset));
        for (size_t piece = run.pieces_before; piece < next.pieces_before; ++piece) {
            out.pieces_.emplace_back(pieces_[piece]).offset += moved[i].offset - run.offset;
        }
    }
    if (!result.code_end) result.code_end = here();
    for (Place& place : std::span(out.labels_).first(labels_.size())) {
        if (!place.is_bound()) continue;
        place.offset += moved[place.run].offset - runs[place.run].offset;
        place.pieces_before += moved[place.run].pieces_before - runs[place.run].pieces_before;
    }
    return result;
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
    runs_.resize(mark.runs);
    std::erase_if(symbols_, [&](const Symbol& symbol) { return symbol.label >= mark.labels; });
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
