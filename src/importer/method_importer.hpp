#pragma once

#include "importer/calls.hpp"
#include "importer/flow.hpp"
#include "importer/marks.hpp"
#include "importer/merge.hpp"
#include "importer/numeric.hpp"
#include "importer/variables.hpp"

namespace kiln::importer {

/// Imports the CIL of one method or inlinee, instruction by instruction, simulating its evaluation stack. It is the
/// emitter's scope for as long as it exists.
class MethodImporter {
public:
    MethodImporter(Emitter& emitter, Method* method, const Body& body);
    MethodImporter(const MethodImporter&) = delete;
    MethodImporter& operator=(const MethodImporter&) = delete;

    // Exactly one of these is called. The first three make the whole function.
    Outcome import_method();
    void import_filter(uint32_t clause);
    void import_replacement(const Replacement& replacement);
    Item import_inlined(std::span<Item> arguments);

    /// For `ShownCall`: copies the variables to `end`, and advances that. Returns false in a handler, which cannot use
    /// the values of the scopes around it.
    bool show_variables(uint32_t& end);

private:
    /// Makes a method the emitter's scope until this is destroyed.
    class ScopeEntry : public Scope {
    public:
        ScopeEntry(Emitter& emitter, Method* entered);
        ~ScopeEntry();

        uint16_t inlinee;

    private:
        Emitter& emitter_;
        Scope* outer_;
        ir::SiteId outer_site_;
    };

    struct Prefixes {
        Type* constrained = nullptr;
        bool is_volatile = false;
        bool is_tail = false;
        bool is_readonly = false;
    };

    // method_importer.cpp
    void initialize_owner();
    void import_blocks();
    void import_block();
    void import_guarded(const cil::Instruction& instruction);
    bool import_late_bound(const cil::Instruction& instruction);
    void set_site();
    void start_loop(const IlBlock& header);
    bool should_hand_back(const IlBlock& header) const;

    void push(const Item& item) { stack_.push_back(e_.arena(), item); }
    void push_result(const Item& item);
    Item pop();
    /// Valid until the next push.
    std::span<Item> pop(size_t count);
    /// Copies the borrowed structs on the stack to temporaries. Call it before anything that could write to their
    /// memory.
    void settle();

    // instructions.cpp
    void import_instruction(const cil::Instruction& instruction);
    bool import_basic(const cil::Instruction& instruction);
    bool import_numeric(const cil::Instruction& instruction);
    bool import_control(const cil::Instruction& instruction);
    bool import_prefix(const cil::Instruction& instruction);
    void import_conversion(const cil::Instruction& instruction, Conversion to);
    void import_store_variable(uint32_t index);
    void import_dup();
    void import_branch(const cil::Instruction& instruction, Value condition);
    void import_return();
    void finish_with(Item result);

    // memory_instructions.cpp
    bool import_indirect(const cil::Instruction& instruction);
    bool import_array(const cil::Instruction& instruction);
    bool import_field(const cil::Instruction& instruction);
    bool import_object(const cil::Instruction& instruction);
    Place pop_place();
    void import_store(Type* type);
    void import_store_element(Type* type);
    void import_static_field(cil::Op op, Field* field);
    void import_instance_field(cil::Op op, Field* field);
    void import_token(cil::Token token);
    void import_block_operation(cil::Op op);
    void import_typed_reference(const cil::Instruction& instruction);

    // call_instructions.cpp
    bool import_call_family(const cil::Instruction& instruction);
    Method* resolve_callee(cil::Token token);
    Method* resolve_static_virtual(Method* method);
    std::span<Item> pop_arguments(const types::Signature& signature);
    bool may_tail_call(const types::Signature& signature) const;
    void import_call(const cil::Instruction& instruction);
    void import_calli(const types::Signature& signature);
    void import_newobj(Method* constructor);
    void import_jmp(Method* target);

    Emitter& e_;
    ScopeEntry scope_;
    const Body& body_;
    Variables variables_;
    Stack stack_;
    uint32_t settled_ = 0;  ///< this many items at the bottom of the stack are known not to be borrowed
    Flow flow_;
    Merge returns_;
    Prefixes prefixes_;
    Marks* marks_ = nullptr;
};

}  // namespace kiln::importer
