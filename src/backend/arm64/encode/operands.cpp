// The Assembler's loads, stores, addresses and constants.

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "backend/arm64/encode/assembler.hpp"
#include "ir/addresses.hpp"
#include "types/lookup_table.hpp"

namespace kiln::backend::arm64 {

namespace {

using Limits = a64::Assembler;

bool is_vector(Arg value) { return value.base >= v0 && value.base <= v31; }

a64::CPURegister holder_of(Arg value, unsigned size) {
    if (is_vector(value)) return scalar_register(value.base, size);
    return integer_register(value.base, size);
}

unsigned log2_of(uint8_t size) { return static_cast<unsigned>(std::countr_zero(size)); }

bool fits_access(int64_t offset, uint8_t size) {
    return Limits::IsImmLSScaled(offset, log2_of(size)) || Limits::IsImmLSUnscaled(offset);
}

a64::Extend extend_of(Arg memory) { return memory.extension == Extension::sign32 ? a64::SXTW : a64::UXTW; }

a64::Operand index_of(Arg memory) {
    if (memory.extension == Extension::none) return {integer_register(memory.index), a64::LSL, log2_of(memory.scale)};
    return a64::Operand(integer_register(memory.index, 4), extend_of(memory), log2_of(memory.scale));
}

/// Linux gives no higher addresses to a program that does not ask for them.
bool may_be_address(uint64_t bits) { return bits >= ir::Addresses::lowest && bits < uint64_t{1} << 48; }

int count_halfwords(uint64_t value, uint64_t other_than, unsigned size) {
    int count = 0;
    for (unsigned shift = 0; shift < size * 8; shift += 16) count += (value >> shift & UINT16_MAX) != other_than;
    return count;
}

}  // namespace

bool Assembler::try_to_pair(const Access& access) {
    if (!unpaired_ || access.memory.index != no_register) return false;
    Access first = *unpaired_;
    Access second = access;
    const uint8_t size = first.memory.size;
    if (first.is_load != second.is_load || first.memory.base != second.memory.base || size != second.memory.size ||
        is_vector(first.value) != is_vector(second.value)) {
        return false;
    }
    if (first.is_load && (first.value.base == second.value.base || first.value.base == first.memory.base)) return false;
    if (second.memory.value < first.memory.value) std::swap(first, second);
    if (second.memory.value - first.memory.value != size || !Limits::IsImmLSPair(first.memory.value, log2_of(size))) {
        return false;
    }
    words_.pop_back();
    const a64::MemOperand place(integer_register(first.memory.base), first.memory.value);
    if (first.is_load) {
        (*this)->ldp(holder_of(first.value, size), holder_of(second.value, size), place);
    } else {
        (*this)->stp(holder_of(first.value, size), holder_of(second.value, size), place);
    }
    return true;
}

a64::MemOperand Assembler::within_reach(Arg memory) {
    const Arg address = reg(address_scratch);
    if (memory.index == no_register) {
        if (fits_access(memory.value, memory.size)) return a64::MemOperand(integer_register(memory.base), memory.value);
    } else if (memory.value == 0 && (memory.scale == 1 || memory.scale == memory.size)) {
        const a64::Register base = integer_register(memory.base);
        if (memory.extension != Extension::none) {
            return {base, integer_register(memory.index, 4), extend_of(memory), log2_of(memory.scale)};
        }
        return {base, integer_register(memory.index), a64::LSL, log2_of(memory.scale)};
    }
    int64_t kept = fits_access(memory.value, memory.size) ? memory.value : memory.value & 0xFFF;
    if (!fits_access(kept, memory.size)) kept = 0;
    compute_address(address, memory.plus(-kept));
    return a64::MemOperand(x(address), kept);
}

void Assembler::load(Arg to, Arg memory, bool extends_sign) {
    Assembler& a = *this;
    const uint8_t size = memory.size;
    if (memory.kind == Arg::Kind::data) {
        if (reach_.far_branches) {
            address_of_data(reg(address_scratch), memory.value);
            return load(to, at(address_scratch, 0, size));
        }
        a->ldr(holder_of(to, size), int64_t{0});
        return refer_to(Fixup::Kind::data, memory.value);
    }
    const bool may_pair = size >= 4 && !extends_sign;
    if (may_pair && try_to_pair({to, memory, true})) return;
    const uint32_t start = words_.size();
    const a64::MemOperand place = within_reach(memory);
    if (extends_sign) {
        size == 1 ? a->ldrsb(x(to), place) : size == 2 ? a->ldrsh(x(to), place) : a->ldrsw(x(to), place);
    } else if (size >= 4 || is_vector(to)) {
        a->ldr(holder_of(to, size), place);
    } else {
        size == 1 ? a->ldrb(x(to.sized(4)), place) : a->ldrh(x(to.sized(4)), place);
    }
    if (may_pair && memory.index == no_register && words_.size() == start + 1) unpaired_ = {to, memory, true};
}

void Assembler::store(Arg memory, Arg from) {
    Assembler& a = *this;
    const uint8_t size = memory.size;
    if (size >= 4 && try_to_pair({from, memory, false})) return;
    const uint32_t start = words_.size();
    const a64::MemOperand place = within_reach(memory);
    if (size >= 4 || is_vector(from)) {
        a->str(holder_of(from, size), place);
    } else {
        size == 1 ? a->strb(x(from.sized(4)), place) : a->strh(x(from.sized(4)), place);
    }
    if (size >= 4 && memory.index == no_register && words_.size() == start + 1) unpaired_ = {from, memory, false};
}

/// `base` is not `address_scratch`, unless the value has at most 24 bits.
void Assembler::add_constant(Arg to, Register base, int64_t value) {
    Assembler& a = *this;
    const int64_t magnitude = std::abs(value);
    if (magnitude >= 1 << 24) {
        move_constant(reg(address_scratch), value);
        return a->add(x(to), integer_register(base), a64::Operand(integer_register(address_scratch), a64::UXTX));
    }
    if (value == 0 && to.base != base) return a->mov(x(to), integer_register(base));
    for (int64_t part : {magnitude & ~int64_t{0xFFF}, magnitude & 0xFFF}) {
        if (part == 0) continue;
        value < 0 ? a->sub(x(to), integer_register(base), part) : a->add(x(to), integer_register(base), part);
        base = to.base;
    }
}

void Assembler::address_of_data(Arg to, int64_t offset) {
    Assembler& a = *this;
    if (!reach_.far_branches) {
        a->adr(x(to), int64_t{0});
        return refer_to(Fixup::Kind::data, offset);
    }
    a->adrp(x(to), int64_t{0});
    refer_to(Fixup::Kind::data_page, offset);
    a->add(x(to), x(to), 0);
    refer_to(Fixup::Kind::data_in_page, offset);
}

void Assembler::compute_address(Arg to, Arg memory) {
    if (memory.kind == Arg::Kind::data) return address_of_data(to, memory.value);
    if (memory.index == no_register) return add_constant(to, memory.base, memory.value);
    if (memory.value != 0) {
        add_constant(reg(address_scratch), memory.base, memory.value);
        memory.base = address_scratch;
    }
    (*this)->add(x(to), integer_register(memory.base), index_of(memory));
}

/// A constant that would take three instructions or more is loaded from the pool.
void Assembler::move_constant(Arg to, int64_t value) {
    Assembler& a = *this;
    const auto bits = static_cast<uint64_t>(value);
    to.size = bits <= UINT32_MAX ? 4 : 8;
    if (is_movable_ && may_be_address(bits)) return load(to, constant(&bits, sizeof bits));
    const int above_zeros = count_halfwords(bits, 0, to.size);
    const int above_ones = count_halfwords(bits, UINT16_MAX, to.size);
    const int steps = std::min(above_zeros, above_ones);
    if (steps > 1 && Limits::IsImmLogical(bits, to.size * 8U)) {
        return a->orr(x(to), integer_register(zr, to.size), value);
    }
    if (steps > 2 && !reach_.far_branches) return load(to, constant(&bits, sizeof bits));
    const uint64_t background = above_ones < above_zeros ? UINT16_MAX : 0;
    bool is_first = true;
    for (int shift = 0; shift < to.size * 8; shift += 16) {
        const uint64_t part = bits >> shift & UINT16_MAX;
        if (part == background && (steps != 0 || shift != 0)) continue;
        if (!std::exchange(is_first, false)) {
            a->movk(x(to), part, shift);
        } else {
            background == 0 ? a->movz(x(to), part, shift) : a->movn(x(to), part ^ UINT16_MAX, shift);
        }
    }
}

void Assembler::load_bucket(Arg table, const void* key) {
    (*this)->ldr(x(table), a64::MemOperand(x(table), int64_t{8} * types::LookupTable::bucket_of(key)));
    refer_to(Fixup::Kind::bucket, reinterpret_cast<int64_t>(key));
}

void Assembler::jump_if(ir::Condition condition, Arg a, Arg b, Label target) {
    auto in_register = [&](Arg& operand, const Arg& other) {
        if (operand.kind != Arg::Kind::memory) return;
        const Arg value = reg(other.is(scratch) ? address_scratch : scratch, operand.size);
        load(value, operand);
        operand = value;
    };
    in_register(a, b);
    in_register(b, a);
    if (b.is_immediate() && b.value == 0 && ir::is_equality(condition)) {
        return jump_if(condition == ir::Condition::eq ? Cc::zero : Cc::not_zero, target, a);
    }
    if (b.is_immediate() && !Limits::IsImmAddSub(b.value)) {
        move_constant(reg(address_scratch), b.value);
        b = reg(address_scratch, a.size);
    }
    (*this)->cmp(x(a), b.is_immediate() ? a64::Operand(b.value) : a64::Operand(x(b)));
    jump_if(flags_for(condition), target);
}

}  // namespace kiln::backend::arm64
