#include "backend/select/common_selector.hpp"

#include <algorithm>

#include "ir/vector_ops.hpp"
#include "support/error.hpp"

namespace kiln::backend {

CommonSelector::CommonSelector(Selection& selection)
    : selection_(selection),
      function_(selection.function),
      machine_(selection.machine),
      frame_(selection.frame),
      facts_(function_.arena.array<Facts>(function_.insts.size())),
      convention_(selection.convention),
      parameter_places_(function_.arena.array<abi::Location>(function_.signature.parameters.size())) {
    frame_.used_slots = function_.arena.array<bool>(function_.slots.size());
    abi::ScalarPlacer placer(convention_.managed_abi);
    for (size_t i = 0; i < parameter_places_.size(); ++i) {
        bool is_integer = ir::is_integer(function_.signature.parameters[i]);
        parameter_places_[i] = placer.next(is_integer ? abi::Bank::integer : abi::Bank::floating);
    }
    incoming_bytes_ = placer.stack_bytes();
}

void CommonSelector::run() {
    gather_facts();
    for (MachineBlock& block : machine_.blocks) make_phis(block);
    for (uint32_t index = machine_.blocks.size(); index-- > 0;) select_block(index);
    std::reverse(machine_.instructions.begin(), machine_.instructions.end());
    uint32_t count = machine_.instructions.size();
    for (MachineBlock& block : machine_.blocks) {
        block.instructions = {count - block.instructions.end, count - block.instructions.first};
    }
}

void CommonSelector::gather_facts() {
    uint32_t epoch = 0;
    uint32_t count = 0;
    for (const MachineBlock& block : machine_.blocks) {
        frame_.has_pads |= block.is_pad;
        ++epoch;
        count += function_.blocks[block.source].insts.size();
        for (Value value : function_.blocks[block.source].insts) {
            Inst& inst = function_[value];
            facts_[value].epoch = epoch;
            epoch += ir::has_any(inst.op, ir::writes | ir::effect) || inst.is_volatile;
            has_tail_calls_ |= inst.is_tail;
            bool extends = inst.op == Op::zext32 || inst.op == Op::jump_table || inst.op == Op::phi;
            for (Value operand : function_.operands(inst)) {
                ++facts_[operand].uses;
                facts_[operand].needs_extension |= extends && type_of(operand) == Type::i32;
            }
        }
    }
    frame_.saves_all_registers = frame_.has_pads;
    machine_.instructions.reserve(machine_.arena, count * 5 / 4 + 8);
    machine_.operands.reserve(machine_.arena, count * 5 / 2 + 16);
    machine_.vregs.reserve(machine_.arena, count + 8);
}

void CommonSelector::make_phis(MachineBlock& block) {
    ArenaVector<Phi> phis;
    for (Value value : function_.blocks[block.source].insts) {
        if (at(value).op != Op::phi && at(value).op != Op::nop) break;
        if (at(value).op == Op::nop || facts_[value].uses == 0) continue;
        std::span<Vreg> inputs = machine_.arena.copy<Vreg>(function_.operands(value));
        for (Vreg& input : inputs) input = vreg_of(input);
        phis.push_back(machine_.arena, {vreg_of(value), no_register, inputs});
    }
    block.phis = phis.span();
}

/// The instructions are made in reverse, and `run` turns them round.
void CommonSelector::select_block(uint32_t index) {
    block_ = index;
    ArenaVector<Instruction>& instructions = machine_.instructions;
    machine_.blocks[index].instructions.first = instructions.size();
    std::span<const Value> values = function_.blocks[machine_.blocks[index].source].insts.span();
    for (size_t i = values.size(); i-- > 0;) {
        current_ = values[i];
        const Inst& inst = at(current_);
        bool has_effect = ir::has_any(inst.op, ir::effect | ir::throws | ir::terminator) || inst.is_volatile;
        if (facts_[current_].vreg == no_vreg && (!has_effect || inst.op == Op::allocate)) continue;
        uint32_t first = instructions.size();
        select(inst);
        std::reverse(instructions.begin() + first, instructions.end());
    }
    if (index == 0) {
        uint32_t first = instructions.size();
        select_parameters();
        std::reverse(instructions.begin() + first, instructions.end());
    }
    machine_.blocks[index].instructions.end = instructions.size();
}

void CommonSelector::select(const Inst& inst) {
    if (ir::has_any(inst.op, ir::terminator)) return select_terminator(inst);
    if (ir::is_call(inst.op)) return select_call(inst);
    if (ir::has_any(inst.op, ir::arithmetic_op)) {
        return ir::is_float(inst.type) ? select_float(inst) : select_integer(inst);
    }
    if (ir::has_any(inst.op, ir::integer_conversion_op)) return select_extension(inst);
    if (ir::has_any(inst.op, ir::float_conversion_op)) return select_conversion(inst);
    if (ir::has_any(inst.op, ir::atomic_op)) return select_atomic(inst);
    if (ir::has_any(inst.op, ir::check_op)) return select_check(inst);
    if (ir::has_any(inst.op, ir::service_op)) return select_service(inst);
    switch (inst.op) {
    case Op::param:
    case Op::phi: return;
    case Op::result: results_[inst.imm] = current_; return;
    case Op::compare: return select_compare(inst);
    case Op::select: return select_select(inst);
    case Op::vector: return select_vector(inst);
    case Op::load: return select_load(inst);
    case Op::store: return select_store(inst);
    case Op::copy: return select_copy(inst);
    case Op::zero: return select_zero(inst);
    case Op::keep_alive:
        if (!ir::has_any(at(inst.a()).op, ir::floating)) emit(Macro::nothing, {hidden(use_or_home(inst.a()))});
        return;
    default: fail<InternalError>("the backend cannot compile '{}'", ir::info(inst.op).name);
    }
}

void CommonSelector::select_terminator(const Inst& inst) {
    if (machine_.blocks[block_].successors.size() == 1) return void(emit(Macro::jump));
    switch (inst.op) {
    case Op::branch: return select_branch(inst);
    case Op::jump_table: emit(Macro::jump_table, {temporary(), use(inst.a())}); return;
    case Op::ret: return select_return();
    case Op::unreachable: emit(Macro::unreachable); return;
    default: KILN_UNREACHABLE();
    }
}

Instruction& CommonSelector::emit(Opcode opcode, std::initializer_list<Part> parts, int64_t immediate) {
    machine_.instructions.push_back(machine_.arena, {.opcode = opcode.number,
                                                     .first_operand = machine_.operands.size(),
                                                     .site = at(current_).site,
                                                     .immediate = immediate});
    for (const Part& part : parts) append(part);
    return machine_.instructions.back();
}

void CommonSelector::append(const Part& part) {
    Instruction& instruction = machine_.instructions.back();
    machine_.operands.push_back(machine_.arena, part.main);
    if (part.index.role != Role::none) machine_.operands.push_back(machine_.arena, part.index);
    instruction.operand_count = machine_.operands.size() - instruction.first_operand;
    if (part.main.reg != no_register) instruction.clobbers |= bit(part.main.reg);
    auto form = static_cast<Form>(part.main.form);
    instruction.needs_frame |= form == Form::slot || form == Form::incoming || form == Form::outgoing;
}

Vreg CommonSelector::vreg_of(Value value) {
    Facts& facts = facts_[value];
    if (facts.vreg != no_vreg) return facts.vreg;
    const Inst& inst = at(value);
    switch (inst.op) {
    case Op::zext32: return vreg_of(inst.a());
    case Op::truncate:
        if (!facts.needs_extension) return vreg_of(inst.a());
        break;
    case Op::vector:
        if (ir::VectorOpcode(inst.imm).op() == ir::VectorOp::low_part) return vreg_of(function_.operands(value)[0]);
        break;
    case Op::constant: return facts.vreg = constant(inst.type, inst.imm);
    case Op::slot: frame_.used_slots[inst.imm] = true; [[fallthrough]];
    case Op::thread:
    case Op::vector_constant:
        frame_.uses_v256 |= inst.type == Type::v256;
        return facts.vreg = machine_.add_vreg({.type = inst.type, .remat_op = inst.op, .bits = inst.imm});
    case Op::param:
        if (abi::Location place = parameter_places_[inst.imm];
            place.bank == abi::Bank::stack && !has_tail_calls_ && !facts.needs_extension) {
            return facts.vreg = machine_.add_vreg({.type = inst.type, .remat_op = Op::param, .bits = place.index});
        }
        break;
    default: break;
    }
    return facts.vreg = new_vreg(inst.type);
}

Vreg CommonSelector::new_vreg(Type type) {
    frame_.uses_v256 |= type == Type::v256;
    return machine_.add_vreg({.type = type});
}

Vreg CommonSelector::constant(Type type, int64_t bits) {
    if (size_of(type) == 4) bits = static_cast<uint32_t>(bits);
    return machine_.add_vreg({.type = type, .remat_op = Op::constant, .bits = bits});
}

Vreg CommonSelector::vector_constant(Type type, uint64_t each_word) {
    std::span<uint64_t> words = machine_.arena.array<uint64_t>(4);
    std::fill(words.begin(), words.end(), each_word);
    auto address = reinterpret_cast<int64_t>(words.data());
    return machine_.add_vreg({.type = type, .remat_op = Op::vector_constant, .bits = address});
}

Part CommonSelector::operand(Vreg vreg, Role role, uint8_t size) const {
    return {{.vreg = vreg, .role = role, .size = size != 0 ? size : size_of(machine_.vregs[vreg].type)}};
}

Part CommonSelector::use_or_home(Value value) {
    Part part = use(value);
    Op remat_op = machine_.vregs[part.main.vreg].remat_op;
    bool has_home = remat_op != Op::slot && remat_op != Op::thread;
    // Integers are quicker to make than to load.
    if (has_home && !(remat_op == Op::constant && ir::is_integer(type_of(value)))) part.main.role = Role::use_or_home;
    return part;
}

Part CommonSelector::fixed(Vreg vreg, Role role, Register reg) const {
    Part part = hidden(operand(vreg, role));
    part.main.reg = reg;
    return part;
}

Part CommonSelector::hidden(Part part) {
    part.main.form = static_cast<uint8_t>(Form::hidden);
    return part;
}

Part CommonSelector::immediate(int64_t number) { return memory(Form::immediate, number, 0); }

Part CommonSelector::memory(Form form, int64_t displacement, uint8_t size) {
    return {{.form = static_cast<uint8_t>(form), .size = size, .immediate = static_cast<int32_t>(displacement)}};
}

bool CommonSelector::is_near(Value value) const {
    if (at(value).block == ir::no_block) return false;
    return machine_.blocks[selection_.block_indices[at(value).block]].loop == machine_.blocks[block_].loop;
}

bool CommonSelector::absorbs(Value value, Op op) const {
    return at(value).op == op && facts_[value].uses == 1 && facts_[value].vreg == no_vreg && is_near(value);
}

bool CommonSelector::absorbs_load(Value value) const {
    const Facts& facts = facts_[value];
    return at(value).op == Op::load && facts.uses == 1 && facts.vreg == no_vreg && may_absorb_loads_ &&
           facts.epoch == facts_[current_].epoch && !at(value).is_volatile;
}

}  // namespace kiln::backend
