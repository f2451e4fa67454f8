#pragma once

#include <initializer_list>
#include <type_traits>

#include "abi/scalar_placer.hpp"
#include "backend/select/selection.hpp"
#include "support/bits.hpp"

namespace kiln::backend {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

/// One operand as the processor sees it: an `Operand`, and for memory perhaps a second, its index.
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

/// A `Macro`, or one of the target's opcodes.
struct Opcode {
    template <class Enum>
    requires std::is_enum_v<Enum> Opcode(Enum code) : number(static_cast<uint16_t>(code)) {}

    uint16_t number;
};

/// Instruction selection by greedy pattern matching. It walks backward, and a user may absorb (fold in) the
/// instructions that compute its operands. A pure instruction that no user asks a register for is never emitted.
/// This class has the walk, and all that becomes a `Macro`; each target derives from it.
///
/// An i32 in a register has a zero upper half, unless it is a parameter, a call's result or a truncated i64. Those are
/// zero-extended at their definitions if some user relies on it.
class CommonSelector {
public:
    void run();

protected:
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
        Extension extension = Extension::none;
    };

    explicit CommonSelector(Selection& selection);
    ~CommonSelector() = default;

    // What each target selects.
    virtual void select_integer(const Inst& inst) = 0;
    virtual void select_extension(const Inst& inst) = 0;
    virtual void select_float(const Inst& inst) = 0;
    virtual void select_conversion(const Inst& inst) = 0;
    virtual void select_vector(const Inst& inst) = 0;
    virtual void select_compare(const Inst& inst) = 0;
    virtual void select_select(const Inst& inst) = 0;
    virtual void select_check(const Inst& inst) = 0;
    virtual void select_branch(const Inst& inst) = 0;
    virtual void select_load(const Inst& inst) = 0;
    virtual void select_store(const Inst& inst) = 0;
    virtual void select_atomic(const Inst& inst) = 0;
    virtual void load(Vreg to, Part from) = 0;
    virtual void store(Part to, Value value) = 0;
    virtual void zero_extend(Vreg to, Vreg from) = 0;
    virtual void copy_unrolled(const Inst& inst) = 0;
    virtual void zero_unrolled(const Inst& inst) = 0;
    /// Orders earlier accesses before a `copy` of references, where the processor does not.
    virtual void release_before(const Inst& /*copy*/) {}
    /// The memory at `base + displacement`, with whatever the processor can absorb of its computation.
    virtual Part memory_at(Value base, int64_t displacement, uint8_t size) = 0;

    // common_selector.cpp
    Instruction& emit(Opcode opcode, std::initializer_list<Part> parts = {}, int64_t immediate = 0);
    /// Adds an operand to the last instruction.
    void append(const Part& part);

    Vreg vreg_of(Value value);
    Vreg new_vreg(Type type);
    Vreg constant(Type type, int64_t bits);
    Vreg vector_constant(Type type, uint64_t each_word);

    Part operand(Vreg vreg, Role role, uint8_t size = 0) const;
    Part use(Value value) { return operand(vreg_of(value), Role::use, size_of(type_of(value))); }
    Part use_or_home(Value value);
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

    // memory.cpp
    /// Whether a displacement leaves room to add the offset of a slot in its frame, or of a part of a copy.
    static bool is_small(int64_t displacement) { return displacement > -(1 << 29) && displacement < 1 << 29; }
    void absorb_constants(Value& value, int64_t& displacement) const;
    /// The displacement must be small.
    Part memory(Address address, uint8_t size);
    /// Whether the address is known to be in a slot or the ThreadState.
    bool is_private(Value address) const;
    bool needs_barrier(const Inst& inst) const;
    void emit_barrier(Part address);

    Selection& selection_;
    ir::Function& function_;
    MachineFunction& machine_;
    FrameNeeds& frame_;
    std::span<Facts> facts_;
    /// The registers that a short call to C keeps, beyond those that every call does.
    RegisterSet kept_by_c_ = 0;

    uint32_t block_ = 0;
    Value current_ = ir::no_value;
    bool may_absorb_loads_ = true;

private:
    // common_selector.cpp
    void gather_facts();
    void make_phis(MachineBlock& block);
    void select_block(uint32_t index);
    void select(const Inst& inst);
    void select_terminator(const Inst& inst);

    // memory.cpp
    void select_copy(const Inst& inst);
    void select_zero(const Inst& inst);

    // calls.cpp
    void select_parameters();
    void select_call(const Inst& inst);
    void select_return();
    void select_service(const Inst& inst);
    void call_helper(const void* function, std::initializer_list<Vreg> arguments);
    template <class Visit>
    abi::ScalarPlacer place_arguments(const Inst& call, Visit visit) const;
    template <class Visit>
    void place_results(std::span<const Type> types, Visit visit) const;
    Register register_at(abi::Location place) const;
    bool can_reuse_frame(const Inst& call) const;
    void store_stack_arguments(const Inst& call, Form area);
    /// Returns how many are in vector registers.
    uint32_t append_register_arguments(const Inst& call);
    /// Appends an operand that defines `value` in `reg`. If it needs zero-extending, returns the register to pass to
    /// `extend`.
    Vreg append_definition(Value value, Register reg);
    void extend(Value value, Vreg unextended);

    const Convention& convention_;
    std::span<abi::Location> parameter_places_;
    uint32_t incoming_bytes_ = 0;
    bool has_tail_calls_ = false;
    Value results_[ir::max_results] = {};  // of the call that is about to be reached
};

}  // namespace kiln::backend
