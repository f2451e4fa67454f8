#include <algorithm>
#include <utility>

#include "backend/select/common_selector.hpp"
#include "support/error.hpp"
#include "support/object_shape.hpp"
#include "types/lookup_table.hpp"

namespace kiln::backend {

Register CommonSelector::register_at(abi::Location place) const {
    return static_cast<Register>(place.index + (place.bank == abi::Bank::integer ? 0 : convention_.first_vector));
}

/// Calls `visit` with the index and place of each argument. Returns the placer as they leave it.
template <class Visit>
abi::ScalarPlacer CommonSelector::place_arguments(const Inst& call, Visit visit) const {
    abi::ScalarPlacer placer(call.op == Op::call ? convention_.managed_abi : convention_.c_abi);
    if (call.op == Op::call_runtime) placer.next(abi::Bank::integer);
    std::span<const Type> types = call.signature().parameters;
    for (size_t i = 0; i < types.size(); ++i) {
        visit(i, placer.next(ir::is_integer(types[i]) ? abi::Bank::integer : abi::Bank::floating));
    }
    return placer;
}

template <class Visit>
void CommonSelector::place_results(std::span<const Type> types, Visit visit) const {
    size_t integers = 0;
    Register vector = convention_.first_vector;
    for (size_t i = 0; i < types.size(); ++i)
        visit(i, ir::is_integer(types[i]) ? convention_.integer_results[integers++] : vector++);
}

Vreg CommonSelector::append_definition(Value value, Register reg) {
    if (facts_[value].vreg == no_vreg) return no_vreg;
    Vreg unextended = facts_[value].needs_extension ? new_vreg(Type::i32) : no_vreg;
    append(fixed(unextended != no_vreg ? unextended : facts_[value].vreg, Role::fixed_def, reg));
    return unextended;
}

void CommonSelector::extend(Value value, Vreg unextended) {
    if (unextended != no_vreg) zero_extend(vreg_of(value), unextended);
}

void CommonSelector::select_parameters() {
    current_ = ir::no_value;
    std::span<const Value> entry = function_.blocks[ir::entry_block].insts.span();
    auto is_opening = [&](Value value) { return at(value).op == Op::param || at(value).op == Op::nop; };
    std::span<const Value> parameters(entry.begin(), std::find_if_not(entry.begin(), entry.end(), is_opening));
    std::span<Vreg> unextended = machine_.arena.array<Vreg>(parameters.size());
    if (!parameters.empty()) emit(Macro::nothing);
    for (size_t i = 0; i < parameters.size(); ++i) {
        if (at(parameters[i]).op == Op::nop) continue;
        abi::Location place = parameter_places_[number(parameters[i])];
        if (place.bank != abi::Bank::stack) unextended[i] = append_definition(parameters[i], register_at(place));
    }
    for (size_t i = 0; i < parameters.size(); ++i) {
        extend(parameters[i], unextended[i]);
        Vreg vreg = facts_[parameters[i]].vreg;
        if (vreg == no_vreg || machine_.vregs[vreg].is_rematerializable()) continue;
        abi::Location place = parameter_places_[number(parameters[i])];
        if (place.bank != abi::Bank::stack) continue;
        load(vreg, memory(Form::incoming, place.index, size_of(type_of(parameters[i]))));
    }
}

bool CommonSelector::can_reuse_frame(const Inst& call) const {
    return call.op == Op::call && call.is_tail &&
           place_arguments(call, [](size_t, abi::Location) {}).stack_bytes() <= incoming_bytes_;
}

void CommonSelector::store_stack_arguments(const Inst& call, Form area) {
    std::span<const Value> arguments = function_.operands(current_).subspan(1);
    abi::ScalarPlacer placer = place_arguments(call, [&](size_t i, abi::Location place) {
        if (place.bank == abi::Bank::stack)
            store(memory(area, place.index, size_of(type_of(arguments[i]))), arguments[i]);
    });
    if (area == Form::outgoing) frame_.outgoing_bytes = std::max(frame_.outgoing_bytes, placer.stack_bytes());
}

uint32_t CommonSelector::append_register_arguments(const Inst& call) {
    std::span<const Value> arguments = function_.operands(current_).subspan(1);
    abi::ScalarPlacer placer = place_arguments(call, [&](size_t i, abi::Location place) {
        if (place.bank != abi::Bank::stack) append(fixed(vreg_of(arguments[i]), Role::fixed_use, register_at(place)));
    });
    return placer.floating_registers_used();
}

void CommonSelector::call_helper(const void* function, std::initializer_list<Vreg> arguments) {
    Vreg target = constant(Type::i64, reinterpret_cast<int64_t>(function));
    Instruction& call = emit(Macro::call_leaf, {fixed(target, Role::fixed_use, convention_.c_function)});
    call.is_call = call.needs_frame = true;
    call.clobbers = convention_.caller_saved() & ~kept_by_c_;
    abi::ScalarPlacer placer(convention_.c_abi);
    for (Vreg argument : arguments)
        append(fixed(argument, Role::fixed_use, register_at(placer.next(abi::Bank::integer))));
    frame_.outgoing_bytes = std::max(frame_.outgoing_bytes, placer.stack_bytes());
}

void CommonSelector::select_call(const Inst& inst) {
    bool is_tail = can_reuse_frame(inst);
    store_stack_arguments(inst, is_tail ? Form::incoming : Form::outgoing);

    Value target = function_.operands(current_)[0];
    const Options& options = selection_.options;
    const auto* callable = is_constant(target) ? reinterpret_cast<const void*>(number(target)) : nullptr;
    const void* code = nullptr;
    Macro macro = inst.op == Op::call_runtime  ? Macro::call_runtime
                  : inst.op == Op::call_native ? Macro::call_native
                                               : Macro::call_leaf;
    if (inst.op == Op::call) {
        frame_.makes_managed_calls = true;
        macro = is_tail                                           ? Macro::tail_call
                : inst.aux != 0 && options.counts_cold_calls      ? Macro::call_cold
                : callable != nullptr && callable == options.self ? Macro::call_self
                                                                  : Macro::call;
        if (macro != Macro::call_cold && callable != nullptr && options.final_code != nullptr)
            code = options.final_code(callable);
    }
    Instruction& call = emit(macro, {}, reinterpret_cast<int64_t>(code));
    call.is_call = call.needs_frame = true;
    call.clobbers = convention_.caller_saved() & ~(macro == Macro::call_leaf ? kept_by_c_ : 0);
    if (macro == Macro::call_native) {
        call.clobbers |= convention_.registers.callee_saved;
        frame_.saves_all_registers = true;
    }
    if (code == nullptr && macro != Macro::call_self) {
        append(fixed(vreg_of(target), Role::fixed_use,
                     inst.op == Op::call ? convention_.callable : convention_.c_function));
    }
    call.condition = static_cast<uint8_t>(append_register_arguments(inst));

    results_[0] = current_;
    Vreg unextended[ir::max_results] = {};
    place_results(inst.signature().results, [&](size_t i, Register reg) {
        if (results_[i] != ir::no_value) unextended[i] = append_definition(results_[i], reg);
    });
    for (size_t i = 0; i < ir::max_results; ++i) extend(std::exchange(results_[i], ir::no_value), unextended[i]);
}

void CommonSelector::select_return() {
    std::span<const Value> block = function_.blocks[machine_.blocks[block_].source].insts.span();
    auto last = std::find_if(block.rbegin() + 1, block.rend(),
                             [&](Value value) { return at(value).op != Op::result && at(value).op != Op::nop; });
    if (last != block.rend() && can_reuse_frame(at(*last))) return;
    std::span<const Value> results = function_.operands(current_);
    emit(Macro::ret);
    place_results(function_.signature.results,
                  [&](size_t i, Register reg) { append(fixed(vreg_of(results[i]), Role::fixed_use, reg)); });
}

void CommonSelector::select_service(const Inst& inst) {
    auto call = [&](Service service, Value second) {
        emit(Macro::call_service, {result(), use(inst.a()), use(second)}, static_cast<int64_t>(service));
    };
    auto is_plain = [&](Value type) {
        if (!is_constant(type)) return false;
        const auto* shape = reinterpret_cast<const ObjectShape*>(number(type) + object_shape_offset);
        return shape->finalizer == ObjectShape::Finalizer::none;
    };
    switch (inst.op) {
    case Op::poll: emit(Macro::poll); return;
    case Op::allocate:
        if (!is_plain(inst.a())) return call(Service::allocate, inst.a());
        emit(Macro::allocate, {result(Role::early_def), temporary(), immediate(inst.imm)}, number(inst.a()));
        return;
    case Op::allocate_array: {
        if (!is_plain(inst.a())) return call(Service::allocate_array, inst.b());
        bool is_short = is_constant(inst.b()) && static_cast<uint64_t>(number(inst.b())) <= 1024 && inst.imm <= 1024;
        emit(Macro::allocate_array,
             {result(Role::early_def), temporary(), is_short ? immediate(number(inst.b())) : use(inst.b())},
             number(inst.a()));
        return;
    }
    case Op::lookup:
        emit(Macro::lookup, {result(Role::early_def), use(inst.b()), use(inst.a())}, number(inst.b()));
        return;
    case Op::initialize:
        KILN_CHECK(is_constant(inst.a()));
        emit(Macro::initialize, {operand(constant(Type::i64, inst.imm), Role::use)}, number(inst.a()));
        return;
    case Op::stack_allocate:
        frame_.allocates_stack = true;
        emit(Macro::stack_allocate, {result(Role::early_def), temporary(), use(inst.a())}, inst.aux).needs_frame = true;
        return;
    default: KILN_UNREACHABLE();
    }
}

}  // namespace kiln::backend
