#pragma once

#include "cil/decoder.hpp"
#include "importer/clause_map.hpp"
#include "importer/environment.hpp"
#include "importer/item.hpp"

namespace kiln::importer {

class LateBinding;

/// A basic block of CIL.
struct IlBlock {
    uint32_t offset = 0;
    uint32_t loop_end = 0;     ///< for a loop header: the offset after its last back edge
    uint8_t predecessors = 0;  ///< saturates at 2
    uint8_t loop_depth = 0;
    bool throws = false;  ///< it ends in a throw

    bool starts_loop() const { return loop_end != 0; }
};

/// How the CIL uses one argument or local.
struct VariableUse {
    uint32_t addresses = 0;  ///< how many instructions take its address
    uint8_t stores = 0;      ///< saturates at 2
    bool in_filter = false;
};

/// The summary of a method that the inliner consults before importing it.
struct Facts {  // its fields have one type, or Windows would not pack them
    static constexpr uint32_t max_size = (1 << 24) - 1;

    uint32_t size : 24 = 0;
    uint32_t returns : 1 = 0;
    uint32_t has_loop : 1 = 0;
    uint32_t has_branch : 1 = 0;
    uint32_t has_call : 1 = 0;
    /// Not inlinable: the method catches, allocates on the stack, makes a tail call or is invalid.
    uint32_t needs_own_frame : 1 = 0;
    uint32_t is_partial : 1 = 0;  ///< only the size is known
    uint32_t spare : 2 = 0;       ///< explicit padding, so that every bit is initialised
};

/// A method's CIL, from metadata or a stub, after one pass that finds its blocks and checks their bounds.
class Body {
public:
    /// Throws `cil::InvalidProgram`.
    Body(Method* method, const Implementation& implementation, Arena& arena, const LateBinding* binding = nullptr);

    /// The index of the block that starts at `offset`.
    uint32_t block_at(uint32_t offset) const;
    uint32_t end_of(uint32_t block) const;

    /// The index into `variables` of an instruction's operand. These throw `cil::InvalidProgram`.
    uint32_t argument(const cil::Instruction& instruction) const;
    uint32_t local(const cil::Instruction& instruction) const;

    Type* type(cil::Token token) const;
    Method* method(cil::Token token) const;
    Field* field(cil::Token token) const;
    const types::Signature& signature(cil::Token token) const;
    Type* type_of(Field* field) const;
    /// Whether the runtime wrote it, and not the program.
    bool is_generated() const { return stub_ != nullptr && !stub_->is_emitted; }
    /// Whether the program wrote it while running.
    bool is_emitted() const { return emitted != nullptr || (stub_ != nullptr && stub_->is_emitted); }
    bool is_field(cil::Token token) const;
    metadata::Bytes string(cil::Token token) const;

    const types::Signature& own_signature;
    cil::Bytes code;
    std::span<const metadata::ExceptionClause> clauses;
    ClauseMap clause_map;
    std::span<const types::Local> locals;
    bool zeroes_locals = true;
    bool allocates_on_stack = false;
    bool makes_tail_calls = false;
    uint32_t argument_count;
    std::span<IlBlock> blocks;
    std::span<VariableUse> variables;  ///< the arguments, then the locals
    Facts facts;
    const LateBinding* late;    ///< null unless the method names classes that must not be loaded yet
    Method* emitted = nullptr;  ///< whose CIL it is, if that is in a dynamic assembly

private:
    struct Mark;

    void scan(Arena& arena);
    void note(const cil::Instruction& instruction, std::span<Mark> marks);
    void note_variable(const cil::Instruction& instruction, uint32_t index, size_t limit);
    void check_branch(const cil::Instruction& instruction, uint32_t target) const;
    void mark_clauses(std::span<Mark> marks, Arena& arena);
    void make_blocks(std::span<Mark> marks, Arena& arena);
    template <class T>
    T* entity(cil::Token token) const;

    const StubBody* stub_ = nullptr;
    types::Assembly* assembly_ = nullptr;
    types::GenericContext context_;
};

}  // namespace kiln::importer
