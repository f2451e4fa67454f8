#include "backend/arm64/encode/assembler.hpp"

#include <cstring>

#include "support/error.hpp"

namespace kiln::backend::arm64 {

namespace {

constexpr int32_t largest_indexed_frame = 496;  // that `stp` and `ldp` can push and pop

}  // namespace

Assembler::Assembler(Arena& arena, size_t expected_instructions, Reach reach, bool is_movable)
    : arena_(arena), reach_(reach), is_movable_(is_movable && !reach.far_branches && !reach.far_calls), pool_(arena) {
    words_.reserve(arena, static_cast<uint32_t>(expected_instructions));
    bindings_.reserve(arena, static_cast<uint32_t>(expected_instructions / 3));
    fixups_.reserve(arena, static_cast<uint32_t>(expected_instructions / 3));
}

void Assembler::jump(Label target) {
    (*this)->b(int64_t{0});
    refer_to(Fixup::Kind::label, target.index);
}

void Assembler::call(Label target) {
    (*this)->bl(int64_t{0});
    refer_to(Fixup::Kind::label, target.index);
}

void Assembler::branch(Cc condition, Arg tested, unsigned bit, int64_t distance) {
    Assembler& a = *this;
    switch (condition) {
    case Cc::zero: return a->cbz(x(tested), distance);
    case Cc::not_zero: return a->cbnz(x(tested), distance);
    case Cc::bit_clear: return a->tbz(x(tested), bit, distance);
    case Cc::bit_set: return a->tbnz(x(tested), bit, distance);
    default: return a->b(distance, condition_code(condition));
    }
}

void Assembler::jump_if(Cc condition, Label target, Arg tested, unsigned bit) {
    if (condition >= Cc::bit_clear ? reach_.far_bit_tests : reach_.far_branches) {
        branch(negate(condition), tested, bit, 2);
        return jump(target);
    }
    branch(condition, tested, bit, 0);
    refer_to(Fixup::Kind::label, target.index);
}

void Assembler::jump(const void* target) {
    if (reach_.far_calls) {
        move_constant(reg(scratch), reinterpret_cast<int64_t>(target));
        return (*this)->br(integer_register(scratch));
    }
    (*this)->b(int64_t{0});
    refer_to(Fixup::Kind::external, reinterpret_cast<int64_t>(target));
}

/// The long form goes through lr, since the stubs take their arguments in the scratch registers.
void Assembler::call(const void* target) {
    if (reach_.far_calls) {
        move_constant(reg(lr), reinterpret_cast<int64_t>(target));
        return (*this)->blr(integer_register(lr));
    }
    (*this)->bl(int64_t{0});
    refer_to(Fixup::Kind::external, reinterpret_cast<int64_t>(target));
}

/// Moves the top of a loop away from the last word of a fetch block.
void Assembler::align_loop(Label /*end*/) {
    constexpr uint32_t fetched_words = 4;
    if (words_.size() % fetched_words == fetched_words - 1) (*this)->nop();
}

void Assembler::push_frame(int32_t size) {
    Assembler& a = *this;
    const bool is_indexed = size <= largest_indexed_frame;
    if (!is_indexed) add_constant(reg(sp), sp, -size);
    a->stp(a64::x29, a64::x30, is_indexed ? a64::MemOperand(a64::sp, -size, a64::PreIndex) : a64::MemOperand(a64::sp));
    a->mov(a64::x29, a64::sp);
}

void Assembler::pop_frame(int32_t size) {
    Assembler& a = *this;
    const bool is_indexed = size <= largest_indexed_frame;
    a->ldp(a64::x29, a64::x30, is_indexed ? a64::MemOperand(a64::sp, size, a64::PostIndex) : a64::MemOperand(a64::sp));
    if (!is_indexed) add_constant(reg(sp), sp, size);
}

/// Returns whether the target is in range. If not, notes the form that is needed.
bool Assembler::resolve(const Fixup& fixup, const std::byte* start, uint32_t data_start) {
    using Kind = Fixup::Kind;
    using Fields = a64::Assembler;
    if (fixup.kind == Kind::bucket) return true;
    uint32_t& word = words_[fixup.index];
    const auto base = reinterpret_cast<int64_t>(start);
    const int64_t from = base + int64_t{fixup.index} * 4;
    const int64_t to = fixup.kind == Kind::label      ? base + offset_of({static_cast<uint32_t>(fixup.target)})
                       : fixup.kind == Kind::external ? fixup.target
                                                      : base + data_start + fixup.target;
    if (fixup.kind == Kind::data_page || fixup.kind == Kind::data_in_page) {
        word |= fixup.kind == Kind::data_page ? Fields::ImmPCRelAddress((to >> 12) - (from >> 12))
                                              : Fields::ImmAddSub(static_cast<int>(to & 0xFFF));
        return true;
    }
    const int64_t words = (to - from) / 4;
    if ((word & a64::UnconditionalBranchFMask) == a64::UnconditionalBranchFixed) {
        if (vixl::IsInt26(words)) return word |= Fields::ImmUncondBranch(words), true;
        if (fixup.kind != Kind::external) fail("a method's code takes more than 128 MiB");
        reach_.far_calls = true;
    } else if ((word & a64::TestBranchFMask) == a64::TestBranchFixed) {
        if (vixl::IsInt14(words)) return word |= Fields::ImmTestBranch(words), true;
        reach_.far_bit_tests = true;
    } else {
        // Conditional branches and loads of literals have the same field, and `adr` counts bytes in two more bits.
        if (vixl::IsInt19(words)) return word |= Fields::ImmCondBranch(words), true;
        reach_.far_branches = true;
    }
    return false;
}

std::optional<code::Block> Assembler::finish() {
    const uint32_t data_start = pool_.start_after(code_size());
    const code::Block block = code::allocate(data_start + pool_.size());
    bool is_in_range = true;
    try {
        for (const Fixup& fixup : fixups_) is_in_range &= resolve(fixup, block.executable, data_start);
    } catch (...) {
        code::release(block);
        throw;
    }
    if (!is_in_range) {
        code::release(block);
        return std::nullopt;
    }
    std::memcpy(block.writable, words_.data(), code_size());
    std::memset(block.writable + code_size(), 0, data_start - code_size());
    pool_.write(block.writable + data_start, [&](Label label) { return block.executable + offset_of(label); });
    code::publish(block);
    return block;
}

std::optional<Relocations> Assembler::relocations(const code::Block& finished) const {
    if (!is_movable_) return std::nullopt;
    Relocations all;
    for (const auto& [kind, index, target] : fixups_) {
        if (kind != Fixup::Kind::external && kind != Fixup::Kind::bucket) continue;
        all.places.push_back({index * 4,
                              kind == Fixup::Kind::bucket ? Relocation::Kind::bucket : Relocation::Kind::branch,
                              static_cast<uint64_t>(target)});
    }
    pool_.list_relocations(finished, pool_.start_after(code_size()), all.places);
    return all;
}

}  // namespace kiln::backend::arm64
