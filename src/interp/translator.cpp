#include "interp/translator.hpp"

#include <algorithm>

#include "interp/chaining.hpp"
#include "support/error.hpp"
#include "types/assembly.hpp"

namespace kiln::interp {

using ir::Op;
using ir::Value;

namespace {

/// A program marks a method `NoInlining` to be rid of its references, as when it waits for a context to unload.
uint32_t tidied_calls(const ir::Function& function) {
    const auto* method = function.inlinees.empty() ? nullptr : static_cast<types::Method*>(function.inlinees[0].method);
    return method != nullptr && method->is_no_inlining() && !method->assembly()->is_in_framework() ? 1000 : 8;
}

}  // namespace

Code* translate(const ir::Function& function, Arena& arena) { return Translator(function, arena).translate(); }

Translator::Translator(const ir::Function& function, Arena& arena)
    : function_(function),
      arena_(arena),
      scratch_(function.arena),
      values_(scratch_.array<ValueState>(function.insts.size())),
      slots_(arena.array<Offset>(function.slots.size())),
      block_starts_(scratch_.array<uint32_t>(function.blocks.size())) {
    std::fill(slots_.begin(), slots_.end(), unassigned);
    std::fill(block_starts_.begin(), block_starts_.end(), not_emitted);
    instructions_.reserve(scratch_, function.insts.size() / 2 + 4);
    sites_.reserve(scratch_, function.insts.size() / 2 + 4);
    reserve(function.signature.parameters.size() * sizeof(uint64_t));
}

Code* Translator::translate() {
    count_uses();
    translate_blocks();
    resolve_edges();
    return finish();
}

void Translator::count_uses() {
    for (ir::BlockId block = 0; block < function_.blocks.size(); ++block) {
        for (Value user : function_.blocks[block].insts) {
            for (Value operand : function_.operands(user)) {
                ir::BlockId home = function_[operand].block;
                ++values_[operand].uses;
                values_[operand].leaves_block |= home != block && home != ir::no_block;
            }
        }
    }
}

void Translator::translate_blocks() {
    constexpr uint32_t longest_nesting = 16;
    const bool nests = handlers_nest();
    for (ir::BlockId first = 0; first < function_.blocks.size(); ++first) {
        if (block_starts_[first] != not_emitted) continue;
        for (next_block_ = first; next_block_ != ir::no_block;) {
            ir::BlockId block = std::exchange(next_block_, ir::no_block);
            block_starts_[block] = block_start_ = instructions_.size();
            last_defined_ = ir::no_value;
            aliases_.clear();
            uint32_t count = 0;
            for (Value value : function_.blocks[block].insts) {
                if (nests && count++ % longest_nesting == 0) append({handlers::unnest});
                translate_value(value);
            }
        }
    }
}

void Translator::translate_value(Value value) {
    const ir::Inst& inst = function_[value];
    site_ = inst.site;
    bool removable = !ir::has_any(inst.op, ir::writes | ir::throws | ir::effect | ir::terminator) && !inst.is_volatile;
    if (removable && values_[value].uses == 0 && !ir::is_call(inst.op)) {
        drop_operands(value);
    } else if (removable && should_defer(value)) {
        values_[value].state = State::deferred;
    } else {
        emit_value(value);
    }
    release_operands();
}

bool Translator::should_defer(Value value) {
    constexpr uint8_t max_depth = 6;
    ValueState& state = values_[value];
    const ir::Inst& inst = function_[value];
    if (state.uses != 1 || state.leaves_block) return false;
    switch (inst.op) {
    case Op::add:
    case Op::mul:
    case Op::shl:
        if (inst.type != ir::Type::i64) return false;
        break;
    case Op::load:
        if (inst.space != ir::Space::length) return false;
        if (function_[inst.a()].op == Op::slot) return false;
        break;
    case Op::zext32:
    case Op::sext32:
    case Op::truncate:
    case Op::bitcast:
    case Op::compare: break;
    default: return false;
    }
    for (Value operand : function_.operands(value)) {
        if (values_[operand].state == State::deferred) state.depth = std::max(state.depth, values_[operand].depth);
    }
    return ++state.depth <= max_depth;
}

void Translator::emit_value(Value value) {
    const ir::Inst& inst = function_[value];
    switch (inst.op) {
    case Op::param:
        values_[value].offset = static_cast<Offset>(inst.imm * 8);
        values_[value].state = State::fixed;
        return;
    case Op::load: return emit_load(value, inst);
    case Op::store: return emit_store(inst);
    case Op::copy: return emit_copy(inst);
    case Op::zero: return emit_zero(inst);
    case Op::atomic_add:
    case Op::atomic_exchange:
    case Op::atomic_compare_exchange: return emit_atomic(value, inst);
    case Op::fence: copy_out_aliases(); return emit_fence(inst.aux != 0);
    case Op::keep_alive: return drop_operands(value);
    case Op::check_null:
    case Op::check_address: return emit({.run = handlers::check_address, .a = use(inst.a())});
    case Op::check_bounds: return emit_bounds_check(inst);
    case Op::trap_if: return emit({.run = handlers::trap_if, .a = use(inst.a()), .c = inst.aux});
    case Op::result: consume(inst.a()); return set_alias(value, latest_results_ + static_cast<Offset>(inst.imm * 8));
    case Op::jump: return emit_jump(inst);
    case Op::branch: return emit_branch(inst);
    case Op::jump_table: return emit_jump_table(inst);
    case Op::ret: return emit_return(value);
    case Op::unreachable: return emit({handlers::unreachable});
    default: return emit_operation(value, inst);
    }
}

void Translator::emit_operation(Value value, const ir::Inst& inst) {
    if (ir::is_call(inst.op)) return emit_call(value, inst);
    if (ir::has_any(inst.op, ir::service_op | ir::profiling_op)) return emit_service(value, inst);
    switch (inst.op) {
    case Op::compare: {
        auto [condition, type, immediate, a, b] = use_comparison(inst);
        return define(value, {.run = handlers::compare(condition, type, immediate), .a = a, .b = b});
    }
    case Op::select:
        return define(value, {handlers::select(inst.type), 0, use(inst.a()), use(inst.b()), use(inst.c())});
    case Op::fma:
        return define(value, {handlers::fused_multiply_add(inst.type), 0, use(inst.a()), use(inst.b()), use(inst.c())});
    case Op::vector: return emit_vector(value, inst);
    default: return emit_arithmetic(value, inst);
    }
}

void Translator::emit_arithmetic(Value value, const ir::Inst& inst) {
    Value a = inst.a();
    Value b = inst.b();
    if (ir::info(inst.op).arity == 1) return define(value, {handlers::unary(inst, function_[a].type), 0, use(a)});
    if (ir::info(inst.op).arity != 2) fail("the interpreter cannot run the instruction '{}'", ir::info(inst.op).name);
    if (inst.op == Op::add && inst.type == ir::Type::i64 && emit_address_sum(value, inst)) return;
    if (ir::has_any(inst.op, ir::commutative) && immediate(a)) std::swap(a, b);
    std::optional<int32_t> small = immediate(b);
    define(value, {handlers::binary(inst, small.has_value()), 0, use(a), small ? *small : use(b)});
}

void Translator::append(Instruction instruction) {
    instructions_.push_back(scratch_, instruction);
    sites_.push_back(scratch_, site_);
    last_defined_ = ir::no_value;
}

/// Completes an instruction that has no result.
void Translator::emit(Instruction instruction) {
    release_operands();
    append(instruction);
}

/// Completes an instruction by choosing its `to`, which may be one of its operands.
void Translator::define(Value value, Instruction instruction) {
    release_operands();
    instruction.to = destination(value);
    append(instruction);
    last_defined_ = value;
    if (values_[value].uses == 0 && values_[value].state == State::temporary) dying_.push_back(scratch_, value);
}

/// Whether the latest instruction is this check of `a`, so that the next instruction can absorb it.
bool Translator::last_is(Handler handler, Offset a) const {
    return instructions_.size() > block_start_ && instructions_.back().run == handler && instructions_.back().a == a &&
           sites_.back() == site_;
}

void Translator::drop_last() {
    instructions_.pop_back();
    sites_.pop_back();
}

Code* Translator::finish() {
    for (size_t index = 0; index < slots_.size(); ++index) slot(static_cast<int64_t>(index));
    if (constants_.size() % 2 != 0) constant(0);  // keeps the base aligned
    std::reverse(constants_.begin(), constants_.end());
    std::span<uint32_t> pads = arena_.array<uint32_t>(function_.regions.size());
    for (size_t region = 0; region < pads.size(); ++region) {
        ir::BlockId pad = function_.regions[region].pad;
        if (pad != ir::no_block) pads[region] = block_starts_[pad];
    }
    const auto [parameters, results] = function_.signature;
    const std::span<ir::Type> types = arena_.array<ir::Type>(parameters.size() + results.size());
    std::ranges::copy(results, std::ranges::copy(parameters, types.begin()).out);
    auto keep = [&]<class T>(const ArenaVector<T>& items) { return arena_.copy<T>(items.span()); };
    auto size_below_base = static_cast<uint32_t>(activation_size + constants_.size() * sizeof(uint64_t));
    // One spare word lets any operand be read as a whole word.
    auto size_above_base = static_cast<uint32_t>(align_up(size_above_base_ + 8, frame_alignment));
    return arena_.make<Code>(Code{
        .instructions = keep(instructions_).data(),
        .constants = keep(constants_),
        .size_below_base = size_below_base,
        .frame_size = size_below_base + size_above_base,
        .parameter_count = static_cast<uint32_t>(function_.signature.parameters.size()),
        .tidied_calls = tidied_calls(function_),
        .result_count = static_cast<uint32_t>(function_.signature.results.size()),
        .filter_context_slot = function_.filter_context_slot,
        .types = types.data(),
        .instruction_sites = keep(sites_),
        .slots = slots_,
        .pads = pads,
        .probes = keep(probes_),
        .sites = keep(function_.sites),
        .inlinees = keep(function_.inlinees),
        .regions = keep(function_.regions),
    });
}

}  // namespace kiln::interp
