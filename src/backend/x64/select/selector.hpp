#pragma once

#include <initializer_list>

#include "backend/x64/instructions.hpp"

namespace kiln::backend::x64 {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;
using M = Mnemonic;

/// One x86 operand: an `Operand`, and for memory perhaps a second, its index.
struct Part {
    Operand main;
    Operand index;

    bool is_memory() const { return main.form >= static_cast<uint8_t>(Form::based); }
    bool is_immediate() const { return main.form == static_cast<uint8_t>(Form::immediate); }

    Part sized(uint8_t size) const {
        Part part = *this;
        part.main.size = size;
        return part;
    }

    Part plus(int64_t offset) const {
        Part part = *this;
        part.main.immediate += static_cast<int32_t>(offset);
        return part;
    }
};

struct Opcode {
    Opcode(Mnemonic mnemonic) : number(static_cast<uint16_t>(mnemonic)) {}
    Opcode(Macro macro) : number(static_cast<uint16_t>(macro)) {}

    uint16_t number;
};

/// Instruction selection by greedy pattern matching. It walks backward, and a user may absorb (fold in) the
/// instructions that compute its operands. A pure instruction that no user asks a register for is never emitted.
///
/// An i32 in a register has a zero upper half, unless it is a parameter, a call's result or a truncated i64. Those are
/// zero-extended at their definitions if some user relies on it.
class Selector {
public:
    explicit Selector(Selection& selection);
    void run();

private:
    struct Facts {
        Vreg vreg = no_vreg;  // once something has asked for the value
        uint32_t uses = 0;
        uint32_t epoch = 0;  // equal for two instructions if nothing that writes memory lies between them
        bool needs_extension = false;
    };

    struct Address {
        Value base = ir::no_value;
        Value index = ir::no_value;
        uint8_t scale = 1;
        int64_t displacement = 0;
    };

    // selector.cpp
    void gather_facts();
    void make_phis(MachineBlock& block);
    void select_block(uint32_t index);
    void select(const Inst& inst);

    Instruction& emit(Opcode opcode, std::initializer_list<Part> parts = {}, int64_t immediate = 0);
    Instruction& emit_on(Cc condition, Macro macro, std::initializer_list<Part> parts = {}, int64_t immediate = 0);
    /// Adds an operand to the last instruction.
    void append(const Part& part);

    Vreg vreg_of(Value value);
    Vreg new_vreg(Type type);
    Vreg constant(Type type, int64_t bits);
    Vreg vector_constant(Type type, uint64_t each_word);

    Part operand(Vreg vreg, Role role, uint8_t size = 0) const;
    Part use(Value value) { return operand(vreg_of(value), Role::use, size_of(type_of(value))); }
    Part use_or_home(Value value);
    /// A register or memory: a load is absorbed if it can be.
    Part source(Value value);
    Part source_or_immediate(Value value) { return is_immediate(value) ? immediate(number(value)) : source(value); }
    Part use_or_immediate(Value value) { return is_immediate(value) ? immediate(number(value)) : use(value); }
    Part result(Role role = Role::def) { return operand(vreg_of(current_), role, size_of(type_of(current_))); }
    Part temporary(Type type = Type::i64) { return operand(new_vreg(type), Role::early_def); }
    Part fixed(Vreg vreg, Role role, Register reg) const;
    Part tied_source(Value value) { return hidden(use_or_home(value)); }
    static Part hidden(Part part);
    static Part immediate(int64_t number);
    static Part memory(Form form, int64_t displacement, uint8_t size);

    const Inst& at(Value value) const { return function_[value]; }
    Type type_of(Value value) const { return at(value).type; }
    int64_t number(Value value) const { return at(value).imm; }
    bool is_constant(Value value) const { return at(value).op == Op::constant && ir::is_integer(type_of(value)); }
    bool is_immediate(Value value) const { return is_constant(value) && fits_i32(number(value)); }
    bool equals(Value value, int64_t expected) const { return is_constant(value) && number(value) == expected; }
    /// Whether the value is defined in the same loop as the current block, so that absorbing it does not move work into
    /// a loop.
    bool is_near(Value value) const;
    /// Whether the value is an `op` that the current instruction, its only user, can absorb.
    bool absorbs(Value value, Op op) const;
    bool absorbs_load(Value value) const;
    /// The same, for a load of the value's whole type.
    bool is_memory(Value value) const {
        return absorbs_load(value) && ir::size_of(at(value).access()) == size_of(type_of(value));
    }

    // select_memory.cpp
    Address match_address(Value base, int64_t displacement);
    bool match_scaled(Value value, Address& address) const;
    void absorb_constants(Value& value, int64_t& displacement) const;
    Part memory(Address address, uint8_t size);
    Part memory_of(const Inst& access);
    bool needs_barrier(const Inst& inst) const;
    void emit_barrier(Part address);
    void select_load(const Inst& inst);
    void select_store(const Inst& inst);
    void store(Part to, Value value);
    bool select_update(const Inst& store);
    void select_copy(const Inst& inst);
    void select_zero(const Inst& inst);
    void select_atomic(const Inst& inst);
    void call_helper(const void* function, std::initializer_list<Vreg> arguments);

    // select_integer.cpp
    void select_binary(M mnemonic, Value a, Value b, bool commutative);
    void select_add(const Inst& inst);
    void select_mul(const Inst& inst);
    void select_divide(const Inst& inst);
    void select_mul_high(const Inst& inst);
    void select_and(const Inst& inst);
    void select_shift(const Inst& inst);
    void select_checked(const Inst& inst);
    void select_extension(const Inst& inst);
    void select_integer(const Inst& inst);

    // select_float.cpp
    void select_float(const Inst& inst);
    void select_conversion(const Inst& inst);
    bool select_float_choice(const Inst& inst);
    void emit_fma(M into_addend, M into_factor, Value a, Value b, Value c);

    // select_vector.cpp
    bool is_vector_test(Value value) const;
    Cc test_vectors(Value test);
    void select_vector(const Inst& inst);
    void select_multiply_add(ir::x86::Instruction op, Value a, Value b, Value c);

    // select_control.cpp
    /// Sets the flags from an i32, and returns the condition under which it is not zero.
    Cc test(Value condition);
    Cc compare(ir::Condition condition, Value a, Value b);
    Cc compare_with_zero(ir::Condition condition, Value a);
    Cc compare_floats(ir::Condition condition, Value a, Value b);
    void select_compare(const Inst& inst);
    void select_select(const Inst& inst);
    void select_check(const Inst& inst);
    void select_terminator(const Inst& inst);

    // select_calls.cpp
    void select_parameters();
    void select_call(const Inst& inst);
    void select_return(const Inst& inst);
    void select_service(const Inst& inst);
    bool can_reuse_frame(const Inst& call) const;
    void store_stack_arguments(const Inst& call, Form area);
    void append_register_arguments(const Inst& call);
    /// Appends an operand that defines `value` in `reg`. If it needs zero-extending, returns the register to pass to
    /// `extend`.
    Vreg append_definition(Value value, Register reg);
    void extend(Value value, Vreg unextended);

    Selection& selection_;
    ir::Function& function_;
    MachineFunction& machine_;
    FrameNeeds& frame_;
    std::span<Facts> facts_;
    std::span<abi::Location> parameter_places_;
    uint32_t incoming_bytes_ = 0;
    bool has_tail_calls_ = false;

    uint32_t block_ = 0;
    Value current_ = ir::no_value;
    bool may_absorb_loads_ = true;
    Value results_[ir::max_results] = {};  // of the call that is about to be reached
};

}  // namespace kiln::backend::x64
