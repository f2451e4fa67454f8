#include "backend/x64/encode/assembler.hpp"

#include <algorithm>
#include <cstring>

#include "backend/x64/encode/common_encodings.hpp"
#include "support/error.hpp"
#include "types/lookup_table.hpp"

namespace kiln::backend::x64 {

namespace {

constexpr uint8_t short_jump = 2;
constexpr uint8_t near_jump = 5;
constexpr uint8_t near_branch = 6;
constexpr uint32_t fetch_line = 64;
constexpr uint8_t most_padding = 31;
constexpr size_t line_aligned_block = 256;  // see code::allocate

/// The padding that makes a loop span the fewest 64-byte fetch lines, or else keeps its top away from the end of one.
uint8_t padding_for(uint32_t start, uint32_t size) {
    uint32_t to_line = align_up(start, fetch_line) - start;
    bool saves_line = (start % fetch_line + size - 1) / fetch_line > (size - 1) / fetch_line;
    bool worth_it = size <= 3 * fetch_line ? saves_line : to_line < 16;
    return worth_it && to_line <= most_padding ? static_cast<uint8_t>(to_line) : 0;
}

void write_nops(std::byte* to, size_t size) {
    static constexpr uint8_t nops[][9] = {{0x90},
                                          {0x66, 0x90},
                                          {0x0F, 0x1F, 0x00},
                                          {0x0F, 0x1F, 0x40},
                                          {0x0F, 0x1F, 0x44},
                                          {0x66, 0x0F, 0x1F, 0x44},
                                          {0x0F, 0x1F, 0x80},
                                          {0x0F, 0x1F, 0x84},
                                          {0x66, 0x0F, 0x1F, 0x84}};
    while (size != 0) {
        size_t length = std::min(size, std::size(nops));
        std::memcpy(to, nops[length - 1], length);
        to += length;
        size -= length;
    }
}

}  // namespace

Assembler::Assembler(Arena& arena, size_t expected_size) : arena_(arena), pool_(arena) {
    bytes_.reserve(arena, static_cast<uint32_t>(expected_size));
    fixups_.reserve(arena, static_cast<uint32_t>(expected_size / 16));
    bindings_.reserve(arena, static_cast<uint32_t>(expected_size / 12));
}

void Assembler::emit(Mnemonic mnemonic, const Arg& a, const Arg& b, const Arg& c, const Arg& d) {
    uint8_t* end = encode_common(next_instruction(), mnemonic, a, b);
    if (end != nullptr) {
        advance_to(end);
        refer_to_data(a, false);
        refer_to_data(b, false);
    } else {
        emit_with_xbyak(mnemonic, a, b, c, d);
    }
    if (b.is_immediate() && b.value > UINT32_MAX && a.size == 8)
        wide_operands_.push_back(arena_, {here(), Relocation::Kind::value, static_cast<uint64_t>(b.value)});
}

void Assembler::load_bucket(Arg table, const void* key) {
    emit(Mnemonic::mov, table, at(table.base, INT32_MAX));
    store_unaligned(bytes_.end() - sizeof(uint32_t), 8 * types::LookupTable::bucket_of(key));
    wide_operands_.push_back(arena_, {here(), Relocation::Kind::bucket, reinterpret_cast<uint64_t>(key)});
}

void Assembler::set_if(Cc condition, Arg byte) { advance_to(encode_set_if(next_instruction(), condition, byte)); }

void Assembler::move_if(Cc condition, Arg to, Arg from) {
    advance_to(encode_move_if(next_instruction(), condition, to, from));
    refer_to_data(from, false);
}

void Assembler::add_fixup(Fixup::Kind kind, Cc condition, uint8_t size, uint32_t target, const void* external) {
    fixups_.push_back(arena_, {kind, static_cast<uint8_t>(condition), size, bytes_.size(), target, 0, external});
}

void Assembler::jump(Label target) { add_fixup(Fixup::Kind::jump, {}, short_jump, target.index); }
void Assembler::call(Label target) { add_fixup(Fixup::Kind::call, {}, near_jump, target.index); }
void Assembler::jump(const void* target) { add_fixup(Fixup::Kind::jump, {}, near_jump, 0, target); }
void Assembler::call(const void* target) { add_fixup(Fixup::Kind::call, {}, near_jump, 0, target); }
void Assembler::align_loop(Label end) { add_fixup(Fixup::Kind::alignment, {}, most_padding, end.index); }

void Assembler::jump_if(Cc condition, const void* target) {
    add_fixup(Fixup::Kind::branch, condition, near_branch, 0, target);
}

void Assembler::jump_if(Cc condition, Label target) {
    if (condition == Cc::float_not_equal) {
        jump_if(Cc::ne, target);
        jump_if(Cc::p, target);
    } else if (condition == Cc::float_equal) {
        Label unordered = new_label();
        jump_if(Cc::p, unordered);
        jump_if(Cc::e, target);
        bind(unordered);
    } else {
        add_fixup(Fixup::Kind::branch, condition, short_jump, target.index);
    }
}

uint32_t Assembler::offset_of(Label label) const {
    const Binding& binding = bindings_[label.index];
    return binding.offset + (binding.fixups == 0 ? 0 : fixups_[binding.fixups - 1].growth);
}

void Assembler::sum_growth() {
    uint32_t growth = 0;
    for (Fixup& fixup : fixups_) fixup.growth = growth += fixup.size;
}

/// One round of branch relaxation. Returns whether any short jump was out of range.
bool Assembler::lengthen_jumps() {
    bool changed = false;
    for (Fixup& fixup : fixups_) {
        if (fixup.size != short_jump || fixup.kind == Fixup::Kind::alignment) continue;
        int64_t distance = int64_t{offset_of({fixup.target})} - (fixup.offset + fixup.growth);
        if (distance == static_cast<int8_t>(distance)) continue;
        fixup.size = fixup.kind == Fixup::Kind::jump ? near_jump : near_branch;
        changed = true;
    }
    return changed;
}

/// Chooses the padding of each loop. Jumps were sized for the maximum padding, so they all stay in range. Returns
/// whether there is any loop.
bool Assembler::settle_alignments() {
    bool any = false;
    uint32_t growth = 0;
    for (Fixup& fixup : fixups_) {
        if (fixup.kind == Fixup::Kind::alignment) {
            uint32_t size = offset_of({fixup.target}) - (fixup.offset + fixup.growth);
            fixup.size = padding_for(fixup.offset + growth, size);
            any = true;
        }
        fixup.growth = growth += fixup.size;
    }
    return any;
}

void Assembler::write(const Fixup& fixup, const code::Block& block, uint32_t data_start) const {
    uint32_t end = fixup.offset + fixup.growth;
    std::byte* start = block.writable + end - fixup.size;
    if (fixup.kind == Fixup::Kind::alignment) return write_nops(start, fixup.size);
    if (fixup.kind == Fixup::Kind::data_reference) {
        return store_unaligned(start - fixup.condition - 4, data_start + fixup.target - end);
    }
    const auto* target = static_cast<const std::byte*>(fixup.external);
    int64_t distance =
        (target != nullptr ? target : block.executable + offset_of({fixup.target})) - block.executable - end;
    bool is_branch = fixup.kind == Fixup::Kind::branch;
    if (fixup.size == short_jump) {
        start[0] = static_cast<std::byte>(is_branch ? 0x70 | fixup.condition : 0xEB);
        start[1] = static_cast<std::byte>(distance);
        return;
    }
    KILN_CHECK(fits_i32(distance));
    if (is_branch) *start++ = std::byte{0x0F};
    *start++ = static_cast<std::byte>(is_branch                         ? 0x80 | fixup.condition
                                      : fixup.kind == Fixup::Kind::call ? 0xE8
                                                                        : 0xE9);
    store_unaligned(start, static_cast<int32_t>(distance));
}

code::Block Assembler::finish() {
    do {
        sum_growth();
    } while (lengthen_jumps());
    bool has_loops = settle_alignments();

    std::span<const uint8_t> bytes = encoded();
    code_size_ = static_cast<uint32_t>(bytes.size()) + (fixups_.empty() ? 0 : fixups_.back().growth);
    uint32_t data_start = pool_.start_after(code_size_);
    for (uint32_t i = frames_.size(); i-- > 0;) {
        frames_[i].start = offset_of({frames_[i].start});
        frames_[i].end = i + 1 < frames_.size() ? frames_[i + 1].start : code_size_;
    }
    const size_t size = data_start + pool_.size() + unwind_data_size(frames_.span());
    code::Block block = code::allocate(std::max<size_t>(size, has_loops ? line_aligned_block : 1));

    uint32_t copied = 0;
    for (const Fixup& fixup : fixups_) {
        std::memcpy(block.writable + copied + fixup.growth - fixup.size, bytes.data() + copied, fixup.offset - copied);
        copied = fixup.offset;
        write(fixup, block, data_start);
    }
    std::memcpy(block.writable + code_size_ - (bytes.size() - copied), bytes.data() + copied, bytes.size() - copied);
    std::memset(block.writable + code_size_, 0xCC, block.size - code_size_);
    pool_.write(block.writable + data_start, [&](Label label) { return block.executable + offset_of(label); });
    code::publish(block, frames_.span());
    return block;
}

Relocations Assembler::relocations(const code::Block& finished) const {
    using enum Relocation::Kind;
    std::vector<Relocation> all;
    for (const auto& [end, kind, target] : wide_operands_)
        all.push_back({offset_of(end) - (kind == value ? 8 : 4), kind, target});
    for (const Fixup& fixup : fixups_) {
        if (fixup.external != nullptr)
            all.push_back({fixup.offset + fixup.growth - 4, branch, reinterpret_cast<uint64_t>(fixup.external)});
    }
    pool_.list_relocations(finished, pool_.start_after(code_size_), all);
    return {std::move(all), {frames_.begin(), frames_.end()}};
}

}  // namespace kiln::backend::x64
