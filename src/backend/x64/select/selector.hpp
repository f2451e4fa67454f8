#pragma once

#include <initializer_list>

#include "backend/select/common_selector.hpp"
#include "backend/x64/instructions.hpp"

namespace kiln::backend::x64 {

using M = Mnemonic;

class Selector final : public CommonSelector {
public:
    explicit Selector(Selection& selection) : CommonSelector(selection) {}

private:
    /// A register or memory: a load is absorbed if it can be.
    Part source(Value value) { return is_memory(value) ? memory_of(at(value)) : use_or_home(value); }
    Part source_or_immediate(Value value) { return is_immediate(value) ? immediate(number(value)) : source(value); }
    Part use_or_immediate(Value value) { return is_immediate(value) ? immediate(number(value)) : use(value); }

    // select_memory.cpp
    Address match_address(Value base, int64_t displacement);
    bool match_scaled(Value value, Address& address) const;
    Part memory(Address address, uint8_t size);
    Part memory_at(Value base, int64_t displacement, uint8_t size) override;
    Part memory_of(const Inst& access);
    void load(Vreg to, Part from) override;
    void select_load(const Inst& inst) override;
    void select_store(const Inst& inst) override;
    void store(Part to, Value value) override;
    bool select_update(const Inst& store);
    void copy_unrolled(const Inst& inst) override;
    void zero_unrolled(const Inst& inst) override;
    void select_atomic(const Inst& inst) override;

    // select_integer.cpp
    void select_binary(M mnemonic, Value a, Value b, bool commutative);
    void select_add(const Inst& inst);
    void select_mul(const Inst& inst);
    void select_divide(const Inst& inst);
    void select_mul_high(const Inst& inst);
    void select_and(const Inst& inst);
    void select_shift(const Inst& inst);
    void select_checked(const Inst& inst);
    void zero_extend(Vreg to, Vreg from) override;
    void select_extension(const Inst& inst) override;
    void select_integer(const Inst& inst) override;

    // select_float.cpp
    void select_float(const Inst& inst) override;
    void select_conversion(const Inst& inst) override;
    bool select_float_choice(const Inst& inst);
    void emit_fma(M into_addend, M into_factor, Value a, Value b, Value c);

    // select_vector.cpp
    bool is_vector_test(Value value) const;
    Cc test_vectors(Value test);
    void select_vector(const Inst& inst) override;
    void select_multiply_add(ir::x86::Instruction op, Value a, Value b, Value c);

    // select_control.cpp
    Instruction& emit_on(Cc condition, Opcode opcode, std::initializer_list<Part> parts = {}, int64_t immediate = 0);
    /// Sets the flags from an i32, and returns the condition under which it is not zero.
    Cc test(Value condition);
    Cc compare(ir::Condition condition, Value a, Value b);
    Cc compare_with_zero(ir::Condition condition, Value a);
    Cc compare_floats(ir::Condition condition, Value a, Value b);
    void select_compare(const Inst& inst) override;
    void select_select(const Inst& inst) override;
    void select_check(const Inst& inst) override;
    void select_branch(const Inst& inst) override;
};

}  // namespace kiln::backend::x64
