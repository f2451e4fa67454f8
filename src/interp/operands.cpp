// Assigns frame offsets to IR values: slots, constants and temporaries.

#include <algorithm>
#include <utility>

#include "interp/translator.hpp"
#include "support/error.hpp"

namespace kiln::interp {

using ir::Op;
using ir::Value;

namespace {

constexpr size_t max_frame_size = 1 << 30;
constexpr size_t vector_size = 32;
constexpr uint32_t max_aliases = 32;  // each store searches them

}  // namespace

Offset Translator::reserve(size_t size, size_t alignment) {
    size_t start = align_up(size_above_base_, alignment);
    size_above_base_ = start + align_up(size, 8);
    if (size_above_base_ > max_frame_size) fail("a method's locals take more than {} MiB", max_frame_size >> 20);
    return static_cast<Offset>(start);
}

Offset Translator::slot(int64_t index) {
    Offset& offset = slots_[index];
    const ir::Layout& layout = *function_.slots[index].layout;
    if (offset == unassigned) offset = reserve(layout.size, layout.alignment > 8 ? frame_alignment : 8);
    return offset;
}

Offset Translator::constant(int64_t bits) {
    constants_.push_back(scratch_, static_cast<uint64_t>(bits));
    return -activation_size - static_cast<Offset>(constants_.size() * sizeof(uint64_t));
}

Offset Translator::floating_operand(Value value) {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::thread) return thread_operand;
    if (inst.op == Op::constant) return constant(inst.imm);
    const auto* bytes = reinterpret_cast<const std::byte*>(inst.imm);
    Offset lowest = 0;
    for (size_t end = vector_size; end != 0; end -= 8) lowest = constant(load_unaligned<int64_t>(bytes + end - 8));
    return lowest;
}

/// The operand that holds `value`, valid until the instruction being translated is emitted. Counts as one of its uses.
Offset Translator::use(Value value) {
    ValueState& state = values_[value];
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::slot) {  // its address goes in one temporary for each instruction that uses it
        if (state.state == State::temporary) return state.offset;
        Offset address = slot(inst.imm);
        state.uses = 1;
        append({.run = handlers::frame_address, .to = destination(value), .c = address});
        last_defined_ = value;
    } else if (state.state == State::deferred) {
        if (inst.op == Op::truncate || inst.op == Op::bitcast) return use(inst.a());
        ++pending_users_;
        emit_value(value);
        --pending_users_;
    } else if (state.state == State::unplaced) {
        // Blocks are not in order of dominance, so a use may come before its definition.
        state.offset = ir::has_any(inst.op, ir::floating) ? floating_operand(value) : destination(value);
        state.state = State::fixed;
    }
    consume(value);
    return state.offset;
}

void Translator::consume(Value value) {
    ValueState& state = values_[value];
    if (state.leaves_block) return;  // its definition may be still to come, and must not look unused
    if (--state.uses == 0 && state.state == State::temporary) dying_.push_back(scratch_, value);
}

/// Releases the operands of an instruction that emits no code.
void Translator::drop_operands(Value value) {
    for (Value operand : function_.operands(value)) {
        if (values_[operand].state == State::deferred) drop_operands(operand);
        consume(operand);
    }
}

/// The instruction that defines `value`, if it is deferred and has this opcode. To fuse it, use its operands directly.
const ir::Inst* Translator::deferred(Value value, Op op) const {
    return values_[value].state == State::deferred && function_[value].op == op ? &function_[value] : nullptr;
}

std::optional<int32_t> Translator::immediate(Value value) const {
    const ir::Inst& inst = function_[value];
    if (inst.op != Op::constant || !ir::is_integer(inst.type) || !fits_i32(inst.imm)) return std::nullopt;
    return static_cast<int32_t>(inst.imm);
}

Offset Translator::destination(Value value) {
    ValueState& state = values_[value];
    if (state.state == State::fixed) return state.offset;
    bool is_vector = ir::is_vector(function_[value].type);
    ArenaVector<Offset>& free = is_vector ? free_vectors_ : free_words_;
    state.state = state.leaves_block ? State::fixed : State::temporary;
    if (state.leaves_block || free.empty()) return state.offset = reserve(is_vector ? vector_size : 8);
    state.offset = free.back();
    free.pop_back();
    cleared_words_ = std::min(cleared_words_, free_words_.size());
    return state.offset;
}

void Translator::release_operands() {
    if (pending_users_ != 0) return;  // the waiting instructions may share operands with this one
    for (; !dying_.empty(); dying_.pop_back()) {
        ValueState& state = values_[dying_.back()];
        (ir::is_vector(function_[dying_.back()].type) ? free_vectors_ : free_words_).push_back(scratch_, state.offset);
        state.state = State::unplaced;
    }
}

/// The free temporaries that the call being emitted has to zero, its own operands among them.
std::span<const Offset> Translator::take_stale_words() {
    release_operands();
    if (std::exchange(cleared_in_, block_start_) != block_start_) cleared_words_ = 0;
    return arena_.copy<Offset>(free_words_.span().subspan(std::exchange(cleared_words_, free_words_.size())));
}

void Translator::set_alias(Value value, Offset offset) {
    ValueState& state = values_[value];
    if (state.uses == 0) return;
    if (state.leaves_block) return define(value, {.run = handlers::move(function_[value].type), .a = offset});
    if (aliases_.size() >= max_aliases) copy_out_aliases();
    state.offset = offset;
    state.state = State::alias;
    aliases_.push_back(scratch_, value);
}

/// Copies to temporaries the values that alias these bytes of the frame, before the bytes are overwritten. The operands
/// of the instruction that overwrites them stay valid.
void Translator::copy_out_aliases(Offset from, Offset to) {
    uint32_t kept = 0;
    for (Value value : aliases_) {
        if (values_[value].uses == 0) continue;
        ir::Type type = function_[value].type;
        Offset source = values_[value].offset;
        if (source >= to || source + static_cast<Offset>(ir::size_of(ir::access_of(type))) <= from) {
            aliases_[kept++] = value;
            continue;
        }
        append({.run = handlers::move(type), .to = destination(value), .a = source});
    }
    aliases_.truncate(kept);
}

}  // namespace kiln::interp
