// The part of Translator that emits branches, returns and calls.

#include "interp/translator.hpp"
#include "support/error.hpp"

namespace kiln::interp {

using ir::Op;
using ir::Value;

Translator::Comparison Translator::use_comparison(const ir::Inst& compare) {
    Value a = compare.a();
    Value b = compare.b();
    ir::Condition condition = compare.condition();
    if (immediate(a)) {
        std::swap(a, b);
        condition = ir::mirror(condition);
    }
    std::optional<int32_t> small = immediate(b);
    return {condition, function_[a].type, small.has_value(), use(a), small ? *small : use(b)};
}

void Translator::emit_branch(const ir::Inst& inst) {
    const ir::Inst* compare = deferred(inst.a(), Op::compare);
    auto [condition, type, immediate, a, b] =
        compare != nullptr ? use_comparison(*compare)
                           : Comparison{ir::Condition::ne, ir::Type::i32, true, use(inst.a()), 0};
    const ArenaVector<ir::BlockId>& successors = function_.blocks[inst.block].successors;
    edges_.push_back(scratch_, {instructions_.size(), successors[0], &Instruction::to});
    edges_.push_back(scratch_, {instructions_.size(), successors[1], &Instruction::c});
    if (inst.profiled) add_probe(inst);
    emit({.run = handlers::branch(condition, type, immediate), .a = a, .b = b});
    append({handlers::unreachable});  // room for the counters
}

void Translator::emit_jump(const ir::Inst& inst) {
    ir::BlockId target = function_.blocks[inst.block].successors[0];
    if (block_starts_[target] == not_emitted) {
        next_block_ = target;
        return;
    }
    edges_.push_back(scratch_, {instructions_.size(), target, &Instruction::to});
    emit({handlers::jump});
}

void Translator::emit_jump_table(const ir::Inst& inst) {
    Offset index = use(inst.a());
    const ArenaVector<ir::BlockId>& successors = function_.blocks[inst.block].successors;
    auto* table =
        arena_.make<JumpTable>(arena_.array<Offset>(successors.size()), arena_.array<Counter>(successors.size()));
    for (uint32_t n = 0; n < successors.size(); ++n) {
        edges_.push_back(scratch_, {instructions_.size(), successors[n], nullptr, &table->targets[n]});
    }
    if (inst.profiled) add_probe(inst);
    emit(Instruction{.run = handlers::jump_table, .a = index}.with_wide(table));
}

void Translator::emit_return(Value value) {
    std::span<const Value> results = function_.operands(value);
    Offset operands[ir::max_results] = {};
    for (size_t n = 0; n < results.size(); ++n) operands[n] = use(results[n]);
    emit({handlers::ret(results.size()), operands[3], operands[0], operands[1], operands[2]});
}

void Translator::emit_call(Value value, const ir::Inst& inst) {
    std::span<const Value> operands = function_.operands(value);
    bool takes_thread = inst.op == Op::call_runtime;
    Offset target = use(operands[0]);
    if (inst.op == Op::call_leaf && operands.size() == 1 && inst.signature().results.empty()) {
        copy_out_aliases();
        return emit({.run = handlers::call_bare_leaf, .a = target});
    }
    std::span<Offset> arguments = arena_.array<Offset>(operands.size() - 1 + takes_thread);
    if (takes_thread) arguments[0] = thread_operand;
    for (size_t n = 1; n < operands.size(); ++n) arguments[n - 1 + takes_thread] = use(operands[n]);
    copy_out_aliases();

    const ir::Signature& signature = inst.signature();
    auto* site = arena_.make<CallSite>(ir::Signature{arena_.copy(signature.parameters), arena_.copy(signature.results)},
                                       arguments);
    if (inst.op != Op::call) handlers::prepare_native_call(*site, inst.op);
    bool is_tail = inst.is_tail && inst.op == Op::call;
    if (inst.op == Op::call && !is_tail) site->stale = take_stale_words();
    Handler handler = is_tail               ? handlers::tail_call
                      : inst.op == Op::call ? handlers::call
                                            : handlers::native_call(inst.op);
    Instruction call = Instruction{.run = handler, .a = target}.with_wide(site);

    if (signature.results.size() <= 1 && !is_tail) return signature.results.empty() ? emit(call) : define(value, call);
    if (results_area_ == unassigned) results_area_ = reserve(ir::max_results * 8);
    call.to = latest_results_ = is_tail ? reserve((ir::max_results + arguments.size()) * 8) : results_area_;
    emit(call);
    set_alias(value, call.to);
}

void Translator::emit_service(Value value, const ir::Inst& inst) {
    switch (inst.op) {
    case Op::allocate: return define(value, {handlers::allocate, 0, use(inst.a())});
    case Op::allocate_array: return define(value, {handlers::allocate_array, 0, use(inst.a()), use(inst.b())});
    case Op::lookup: return define(value, {handlers::lookup, 0, use(inst.a()), use(inst.b())});
    case Op::stack_allocate: return define(value, {.run = handlers::stack_allocate, .a = use(inst.a()), .c = inst.aux});
    case Op::initialize: return emit(Instruction{handlers::initialize, 0, use(inst.a())}.with_wide(inst.imm));
    case Op::poll: return emit({handlers::poll});
    case Op::loop_entry: return emit({handlers::loop_entry});
    case Op::mark: copy_out_aliases(); return emit({.run = handlers::mark, .c = inst.aux});
    case Op::observe: {
        Offset observed = use(inst.a());
        add_probe(inst);
        auto* seen = arena_.make<Observations>();
        seen->has_types = ir::Symbol{inst.aux} == ir::Symbol::type;
        return emit(Instruction{handlers::observe, 0, observed}.with_wide(seen));
    }
    default: KILN_UNREACHABLE();
    }
}

/// Registers a profile probe for the instruction that is about to be emitted.
void Translator::add_probe(const ir::Inst& inst) {
    if (function_.sites[inst.site].inlinee == 0) probes_.push_back(scratch_, {inst.op, instructions_.size()});
}

ir::BlockId Translator::skip_empty(ir::BlockId block) const {
    constexpr int max_hops = 4;  // empty blocks may form a loop
    for (int hop = 0; hop < max_hops; ++hop) {
        const ir::Block& candidate = function_.blocks[block];
        if (function_[candidate.insts[0]].op != Op::jump) break;
        block = candidate.successors[0];
    }
    return block;
}

void Translator::resolve_edges() {
    for (const Edge& edge : edges_) {
        int64_t distance = int64_t{block_starts_[skip_empty(edge.target)]} - edge.instruction;
        Offset& field = edge.table_entry != nullptr ? *edge.table_entry : instructions_[edge.instruction].*edge.field;
        field = static_cast<Offset>(distance * static_cast<int64_t>(sizeof(Instruction)));
    }
}

}  // namespace kiln::interp
