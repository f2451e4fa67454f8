// The part of Translator that emits loads, stores and copies, and selects their addressing modes.

#include "interp/translator.hpp"
#include "support/error.hpp"
#include "types/object.hpp"

namespace kiln::interp {

using handlers::Mode;
using ir::Access;
using ir::Op;
using ir::Value;

namespace {

bool is_whole_value(Access access) { return ir::size_of(access) >= 4; }

/// The type that moves exactly that many bytes within the frame, if there is one.
std::optional<ir::Type> type_of_size(uint32_t size) {
    if (size == 8) return ir::Type::i64;
    if (size == 16) return ir::Type::v128;
    return size == 32 ? std::optional(ir::Type::v256) : std::nullopt;
}

}  // namespace

/// The frame offset of an address that is inside a slot. The access then needs no base operand.
std::optional<Offset> Translator::frame_offset(Value base, int64_t displacement) {
    const ir::Inst* inst = &function_[base];
    if (const ir::Inst* sum = deferred(base, Op::add); sum != nullptr && immediate(sum->b())) {
        displacement += *immediate(sum->b());
        inst = &function_[sum->a()];
    }
    if (inst->op != Op::slot || displacement < 0 || displacement >= function_.slots[inst->imm].layout->size) {
        return std::nullopt;
    }
    return slot(inst->imm) + static_cast<Offset>(displacement);
}

Translator::Scaled Translator::match_scaled(Value value) const {
    Scaled scaled{value};
    if (const ir::Inst* product = deferred(value, Op::mul); product != nullptr && immediate(product->b())) {
        scaled = {product->a(), Op::nop, *immediate(product->b())};
    } else if (const ir::Inst* shift = deferred(value, Op::shl)) {
        auto count = static_cast<uint32_t>(immediate(shift->b()).value_or(-1));
        if (count < 31) scaled = {shift->a(), Op::nop, 1 << count};
    }
    for (Op extension : {Op::zext32, Op::sext32}) {
        if (const ir::Inst* extended = deferred(scaled.index, extension))
            return {extended->a(), extension, scaled.factor};
    }
    return scaled;
}

/// The address of a load or store that is not in the frame.
Translator::Address Translator::use_address(const ir::Inst& inst) {
    KILN_CHECK(fits_i32(inst.imm));
    Value base = inst.a();
    int64_t displacement = inst.imm;
    auto peel_constant = [&] {
        const ir::Inst* sum = deferred(base, Op::add);
        if (sum == nullptr || !immediate(sum->b()) || !fits_i32(displacement + *immediate(sum->b()))) return;
        displacement += *immediate(sum->b());
        base = sum->a();
    };
    peel_constant();
    if (const ir::Inst* sum = deferred(base, Op::add)) {
        Scaled scaled = match_scaled(sum->b());
        if (scaled.extension != Op::nop && scaled.factor == static_cast<int32_t>(ir::size_of(inst.access()))) {
            base = sum->a();
            peel_constant();
            Mode mode = scaled.extension == Op::zext32 ? Mode::index : Mode::signed_index;
            return {mode, use(base), use(scaled.index), static_cast<int32_t>(displacement)};
        }
    }
    return {Mode::offset, use(base), 0, static_cast<int32_t>(displacement)};
}

void Translator::absorb_check(Address& address) {
    if (address.mode == Mode::offset && last_is(handlers::check_address, address.base)) {
        address.mode = Mode::checked_offset;
        drop_last();
    } else if (address.mode == Mode::index && last_is(handlers::check_element, address.base) &&
               instructions_.back().b == address.index) {
        address.mode = Mode::element;
        drop_last();
    }
}

/// False if the sum is better done as plain arithmetic.
bool Translator::emit_address_sum(Value value, const ir::Inst& inst) {
    if (std::optional<int32_t> displacement = immediate(inst.b())) {
        std::optional<Offset> offset = frame_offset(inst.a(), *displacement);
        if (offset) define(value, {.run = handlers::frame_address, .c = *offset});
        return offset.has_value();
    }
    Scaled scaled = match_scaled(inst.b());
    if (scaled.index == inst.b()) return false;
    define(value, {handlers::scaled_address(scaled.extension), 0, use(inst.a()), use(scaled.index), scaled.factor});
    return true;
}

void Translator::emit_load(Value value, const ir::Inst& inst) {
    std::optional<Offset> offset = frame_offset(inst.a(), inst.imm);
    if (offset && is_whole_value(inst.access()) && !inst.is_volatile && values_[value].state != State::deferred) {
        return set_alias(value, *offset);
    }
    Address address = offset ? Address{Mode::frame, 0, 0, *offset} : use_address(inst);
    absorb_check(address);
    define(value, {handlers::load(inst.access(), address.mode), 0, address.base, address.index, address.displacement});
    if (inst.is_volatile) emit_fence(false);
}

void Translator::emit_store(const ir::Inst& inst) {
    adopt_parameters(inst);
    if (inst.is_volatile) emit_fence(false);
    uint32_t size = ir::size_of(inst.access());
    std::optional<Offset> offset = frame_offset(inst.a(), inst.imm);
    if (offset && function_[inst.b()].op == Op::param && values_[inst.b()].offset == *offset) return;
    if (offset && fills_word(inst.a(), inst.imm, size)) return store_word(*offset, inst.b(), inst.access());

    Offset source = use(inst.b());
    Address address = offset ? Address{Mode::frame, 0, 0, *offset} : use_address(inst);
    if (offset) {
        copy_out_aliases(*offset, *offset + static_cast<Offset>(size));
    } else if (inst.space == ir::Space::unknown) {
        copy_out_aliases();
    }
    absorb_check(address);
    bool needs_barrier = !offset && !inst.no_barrier;
    Access access = inst.access() == Access::ref && !needs_barrier ? Access::i64 : inst.access();
    emit({handlers::store(access, address.mode), source, address.base, address.index, address.displacement});
}

/// Coalesces a slot with the parameters that initialise it, one for each of its words, if they have no other use.
void Translator::adopt_parameters(const ir::Inst& first_store) {
    const ir::Inst& target = function_[first_store.a()];
    const ir::Inst& first = function_[first_store.b()];
    if (first.op != Op::param || target.op != Op::slot || slots_[target.imm] != unassigned) return;
    const ir::Layout& layout = *function_.slots[target.imm].layout;
    if (layout.alignment > 8) return;
    const ir::Inst* store = &first_store;
    for (int64_t word = 0; word * 8 < layout.size; ++word, ++store) {
        if (store == function_.insts.end() || store->op != Op::store || store->block != ir::entry_block) return;
        const ir::Inst& source = function_[store->b()];
        if (store->a() != first_store.a() || store->imm != word * 8 || values_[store->b()].uses != 1) return;
        if (source.op != Op::param || source.imm != first.imm + word) return;
    }
    slots_[target.imm] = values_[first_store.b()].offset;
}

/// Whether a store may write whole words: it is a word or more, or it starts a word and reaches the end of its slot.
bool Translator::fills_word(Value slot, int64_t displacement, uint32_t size) const {
    if (size >= 8) return true;
    const ir::Inst& inst = function_[slot];
    return inst.op == Op::slot && displacement % 8 == 0 &&
           displacement + size >= function_.slots[inst.imm].layout->size;
}

void Translator::store_word(Offset to, Value value, Access access) {
    const ir::Inst& inst = function_[value];
    ValueState& state = values_[value];
    Offset end = to + static_cast<Offset>(std::max(ir::size_of(access), 8U));
    if (inst.op == Op::constant) {
        copy_out_aliases(to, end);
        return emit(Instruction{handlers::constant, to}.with_wide(inst.imm));
    }
    Offset source = use(value);
    copy_out_aliases(to, end);
    bool can_redirect = last_defined_ == value && state.state == State::temporary;
    if (!can_redirect || (state.uses != 0 && !is_whole_value(access))) {
        return emit({handlers::move(ir::type_of(access)), to, source});
    }
    instructions_.back().to = to;
    last_defined_ = ir::no_value;
    if (state.uses == 0) return;
    dying_.push_back(scratch_, value);
    release_operands();
    set_alias(value, to);
}

void Translator::emit_copy(const ir::Inst& inst) {
    auto size = static_cast<int32_t>(inst.layout().size);
    std::optional<Offset> to = frame_offset(inst.a(), 0);
    std::optional<Offset> from = frame_offset(inst.b(), 0);
    std::optional<ir::Type> type = type_of_size(inst.layout().size);
    if (to && from) {
        copy_out_aliases(*to, *to + size);
        return emit({.run = handlers::copy_frame(inst.layout().size), .to = *to, .a = *from, .c = size});
    }
    if (to && type) {
        Offset source = use(inst.b());
        copy_out_aliases(*to, *to + size);
        return emit({handlers::load(ir::access_of(*type), Mode::offset), *to, source});
    }
    if (from && type && !inst.layout().has_references) {
        Offset target = use(inst.a());
        copy_out_aliases();
        return emit({handlers::store(ir::access_of(*type), Mode::offset), *from, target});
    }
    Instruction copy{handlers::copy(inst.layout()), 0, use(inst.a()), use(inst.b()), size};
    copy_out_aliases();
    emit(copy);
}

void Translator::emit_zero(const ir::Inst& inst) {
    uint32_t size = inst.layout().size;
    auto length = static_cast<int32_t>(size);
    if (std::optional<Offset> to = frame_offset(inst.a(), 0)) {
        copy_out_aliases(*to, *to + length);
        if (size <= 8 && fills_word(inst.a(), 0, size)) return emit({handlers::constant, *to});
        return emit({.run = handlers::zero_frame(size), .to = *to, .c = length});
    }
    Offset target = use(inst.a());
    copy_out_aliases();
    emit({.run = handlers::zero, .a = target, .c = length});
}

void Translator::emit_atomic(Value value, const ir::Inst& inst) {
    Instruction atomic{handlers::atomic(inst.op, inst.access()), 0, use(inst.a()), use(inst.b())};
    if (inst.op == Op::atomic_compare_exchange) atomic.c = use(inst.c());
    copy_out_aliases();
    define(value, atomic);
}

void Translator::emit_fence(bool full) {
    if (full || !handlers::strongly_ordered) append({handlers::fence(full)});
}

void Translator::emit_bounds_check(const ir::Inst& inst) {
    const ir::Inst* length = deferred(inst.b(), Op::load);
    if (length == nullptr || length->imm != types::Array::length_offset) {
        return emit({handlers::check_bounds(function_[inst.a()].type), 0, use(inst.a()), use(inst.b())});
    }
    Instruction check{handlers::check_element, 0, use(length->a()), use(inst.a())};
    if (last_is(handlers::check_address, check.a)) drop_last();
    emit(check);
}

}  // namespace kiln::interp
