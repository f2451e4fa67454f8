#pragma once

#include <vector>

#include "cil/body.hpp"

namespace kiln::cil {

struct Label {
    uint32_t id = ~0U;
};

/// Ends are exclusive.
struct ClauseLabels {
    ClauseKind kind;
    Label try_begin, try_end;
    Label handler_begin, handler_end;
    Label filter_begin;  ///< For a filter.
    Token catch_type;    ///< For a catch.
};

struct Code {
    std::vector<uint8_t> bytes;
    std::vector<ExceptionClause> clauses;
};

enum class BranchForms : uint8_t {
    keep,      ///< As emitted, except that a short branch that cannot reach becomes long.
    shortest,  ///< Short wherever that reaches.
};

/// Encodes CIL. An operand that does not fit its opcode, or a label that was never bound, throws `Error`.
class Writer {
public:
    /// `operand` is as in `Instruction::operand`; an opcode that takes none ignores it.
    Writer& emit(Op op, int64_t operand = 0);
    Writer& emit(Op op, Token token) { return emit(op, int64_t{token.value}); }
    Writer& emit(Op op, Label target);
    Writer& emit_f32(float value) { return emit(Op::ldc_r4, int64_t{std::bit_cast<uint32_t>(value)}); }
    Writer& emit_f64(double value) { return emit(Op::ldc_r8, std::bit_cast<int64_t>(value)); }
    Writer& emit_switch(std::span<const Label> targets);

    Label new_label();
    /// Places `label` at the next instruction.
    Writer& bind(Label label);
    /// A new label at the next instruction.
    Label here();
    /// Inner clauses are added before outer ones.
    void add_clause(const ClauseLabels& clause) { clauses_.push_back(clause); }

    Code finish(BranchForms forms = BranchForms::keep);
    /// Valid after `finish`.
    uint32_t offset_of(Label label) const;

private:
    struct Item {
        Op op;
        uint32_t first_case;  ///< For a switch, its place in `cases_`.
        int64_t operand;      ///< For a branch, a label's id.
    };

    void assign_offsets();
    bool widen_far_branches();
    int64_t displacement(size_t item, Label target) const;
    void encode(size_t item, uint8_t* at) const;
    ExceptionClause encode(const ClauseLabels& clause) const;

    std::vector<Item> items_;
    std::vector<Label> cases_;
    std::vector<ClauseLabels> clauses_;
    std::vector<uint32_t> label_items_;
    std::vector<uint32_t> offsets_;  ///< Of each item, then of the end.
};

}  // namespace kiln::cil
