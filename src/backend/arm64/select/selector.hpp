#pragma once

#include <initializer_list>
#include <optional>

#include "backend/arm64/encode/encoder.hpp"
#include "backend/select/common_selector.hpp"
#include "ir/vector_ops.hpp"

namespace kiln::backend::arm64 {

using A = a64::Assembler;

/// An access can add an index or a displacement to its base, but not both. Where a loop has both, as it does for the
/// elements of an array, this adds the displacement to the base before the loop.
void hoist_displacements(Selection& selection);

/// Register 0 in each shape, for the fields that the emitter fills.
inline a64::Register integer_of(Type type) { return integer_register(x0, size_of(type)); }
inline a64::VRegister float_of(Type type) { return scalar_register(v0, size_of(type)); }
inline a64::VRegister lanes_of(unsigned lane_size, unsigned size = 16) { return vector_register(v0, lane_size, size); }

class Selector final : public CommonSelector {
public:
    explicit Selector(Selection& selection);

private:
    /// The last operand of an arithmetic or logical instruction: an immediate, or a register with a shift or extension.
    struct Flexible {
        Part part;
        a64::Operand form;
    };

    /// What a `Flexible` may absorb beside a shift.
    enum class Modifiers : uint8_t { shifts, extensions, rotations };

    /// A comparison with zero has no `b`.
    struct Comparison {
        ir::Condition condition;
        Value a;
        Value b = ir::no_value;
    };

    using Lanewise = void (A::*)(const a64::VRegister&, const a64::VRegister&, const a64::VRegister&);
    using Unary = void (A::*)(const a64::VRegister&, const a64::VRegister&);

    /// Emits an `Idiom::word`, whose encoding the caller then chooses: `encoded({result(), use(a)})->clz(r, r)`.
    Encoder::Into<int64_t> encoded(std::initializer_list<Part> parts) {
        return {encoder_, emit(Idiom::word, parts).immediate};
    }
    Part defined(Vreg vreg) const { return operand(vreg, Role::def); }
    Part used(Vreg vreg) const { return operand(vreg, Role::use); }
    /// Only for a field in which 31 is not the stack pointer.
    static Part zero_register() { return immediate(31); }
    Part use_or_zero(Value value) { return equals(value, 0) ? zero_register() : use(value); }
    /// Whether the value is an `op` that nothing has needed in a register yet, and that costs nothing to repeat in each
    /// user.
    bool folds(Value value, Op op) const {
        return at(value).op == op && facts_[value].vreg == no_vreg && is_near(value);
    }

    // select_integer.cpp
    bool is_shift(Value value, Op op) const { return folds(value, op) && is_constant(at(value).b()); }
    unsigned shift_count(Value shift) const;
    bool is_modified(Value value, Modifiers modifiers) const;
    Flexible flexible(Value value, Modifiers modifiers);
    /// `result` is the zero register for a comparison.
    void add_or_subtract(Part result, bool subtracts, Value a, Value b, bool sets_flags);
    void select_add(const Inst& inst);
    void multiply(Value a, Value b, Part addend, bool subtracts);
    void select_mul(const Inst& inst);
    void select_mul_high(const Inst& inst);
    void select_divide(const Inst& inst);
    void select_checked_mul(const Inst& inst);
    void select_integer(const Inst& inst) override;
    void zero_extend(Vreg to, Vreg from) override;
    void select_extension(const Inst& inst) override;

    // select_bits.cpp
    /// The number of bits in a constant of the form 2^n - 1, or 0.
    unsigned low_mask_width(Value value) const;
    void logical(Part result, a64::LogicalOp op, Value a, Value b);
    void select_logical(const Inst& inst);
    void select_shift(const Inst& inst);
    bool select_bit_field(const Inst& inst, unsigned count);
    void select_popcount(const Inst& inst);

    // select_float.cpp
    static Unary rounding_for(uint8_t mode);
    void select_float(const Inst& inst) override;
    void select_conversion(const Inst& inst) override;

    // select_control.cpp
    Comparison comparison_of(Value condition) const;
    Comparison normalised(Comparison comparison) const;
    std::optional<Part> summarise_vector(Comparison& comparison);
    /// Returns the condition under which the comparison holds.
    Cc set_flags(Comparison comparison);
    Cc compare_floats(Comparison comparison);
    bool is_chain(Value condition) const;
    Cc compare_chain(const Inst& inst);
    void emit_on(Cc condition, Macro macro, int64_t immediate, std::initializer_list<Part> tested = {});
    void jump_on(Comparison comparison, Macro macro, int64_t immediate = 0);
    void set_from(Comparison comparison);
    void select_compare(const Inst& inst) override { set_from({inst.condition(), inst.a(), inst.b()}); }
    void select_select(const Inst& inst) override;
    void select_check(const Inst& inst) override;
    void select_branch(const Inst& inst) override { jump_on(comparison_of(inst.a()), Macro::branch); }

    // select_memory.cpp
    void find_published();
    bool publishes(const Inst& inst, bool is_fresh_one_published) const;
    Part memory_at(Value base, int64_t displacement, uint8_t size) override;
    Part memory_of(const Inst& access) {
        return memory_at(access.a(), access.imm, static_cast<uint8_t>(ir::size_of(access.access())));
    }
    Part unindexed(Value base, int64_t displacement, uint8_t size);
    Part memory_at_register(Vreg address, uint8_t size) const;
    /// With no displacement either, as ordered accesses need.
    Part memory_in_register(const Inst& access);
    void fence(a64::BarrierType ordered);
    void load(Vreg to, Part from) override { emit(Idiom::load, {defined(to), from}); }
    void select_load(const Inst& inst) override;
    Part stored(Value value, uint8_t size);
    void store(Part to, Value value) override { emit(Idiom::store, {to, stored(value, to.main.size)}); }
    void select_store(const Inst& inst) override;
    void release_before(const Inst& copy) override;
    void copy_unrolled(const Inst& inst) override;
    void zero_unrolled(const Inst& inst) override;
    void select_atomic(const Inst& inst) override;
    void extend_sign(Vreg value, ir::Access access);

    // select_vector.cpp
    bool is_vector_op(Value value, ir::VectorOp op) const;
    bool is_filled(Value vector, uint8_t byte) const;
    /// The size of the lanes that are each known to be all ones or all zeros, or 0.
    unsigned mask_lane_size(Value vector, int depth = 0) const;
    Part new_vector() { return defined(new_vreg(Type::v128)); }
    /// These return `to` as a use.
    Part apply(Lanewise instruction, unsigned lane_size, Part to, Part a, Part b);
    Part apply(Unary instruction, a64::VRegister to_lanes, a64::VRegister from_lanes, Part to, Part a);
    Part signs_of(Value vector, unsigned lane_size);
    void select_bits(Part mask, Part if_set, Part if_clear);
    void compare_float_lanes(Part to, ir::Condition condition, unsigned lane_size, Part a, Part b);
    void select_lane_shift(const Inst& inst);
    void select_sign_bits(Value vector, unsigned lane_size);
    void select_vector(const Inst& inst) override;
    void select_arm_instruction(const Inst& inst);

    // select_lanes.cpp
    Part bytes_constant(std::span<const uint8_t, 16> bytes);
    void select_lane_move(const Inst& inst);
    void select_widen(const Inst& inst);
    void select_permute(const Inst& inst);
    void select_sum(Value vector, ir::Lane lane);

    Encoder encoder_;
    /// By value, whether the store or copy may make an object visible to another thread.
    std::span<bool> publishes_;
};

}  // namespace kiln::backend::arm64
