#pragma once

#include <optional>

#include "interp/handlers.hpp"

namespace kiln::interp {

/// Turns IR into threaded code, in one pass after counting uses. Three things keep the instructions few:
///
/// - A load from a slot emits nothing: the value is an *alias* of the slot, and is copied out only if the slot may
///   change while the value still has uses.
/// - A pure instruction that its one user might absorb, as a branch does a compare, is *deferred* until that use.
/// - An instruction may rewrite the one just before it: a store to a slot redirects its result, and a load or store
///   takes over its check.
class Translator {
public:
    Translator(const ir::Function& function, Arena& arena);

    Code* translate();

private:
    enum class State : uint8_t {
        unplaced,
        deferred,
        temporary,  // `offset` is free again after the last use
        alias,      // `offset` is a slot or the results area
        fixed,      // `offset` is the value's for the whole activation
    };

    struct ValueState {
        Offset offset = 0;
        uint32_t uses = 0;  // remaining uses
        State state = State::unplaced;
        bool leaves_block = false;
        uint8_t depth = 0;  // of deferred instructions
    };

    struct Address {
        handlers::Mode mode;
        Offset base = 0;
        Offset index = 0;
        int32_t displacement = 0;
    };

    /// A value of the form `extension(index) * factor`.
    struct Scaled {
        ir::Value index;
        ir::Op extension = ir::Op::nop;
        int32_t factor = 1;
    };

    struct Comparison {
        ir::Condition condition;
        ir::Type type;
        bool immediate;
        Offset a;
        Offset b;
    };

    /// A branch fix-up: a field to patch with the distance from an instruction to a block.
    struct Edge {
        uint32_t instruction;
        ir::BlockId target;
        Offset Instruction::*field;
        Offset* table_entry = nullptr;  // instead of `field`
    };

    static constexpr Offset unassigned = INT32_MIN;
    static constexpr uint32_t not_emitted = UINT32_MAX;

    // translator.cpp
    void count_uses();
    void translate_blocks();
    void translate_value(ir::Value value);
    bool should_defer(ir::Value value);
    void emit_value(ir::Value value);
    void emit_operation(ir::Value value, const ir::Inst& inst);
    void emit_arithmetic(ir::Value value, const ir::Inst& inst);
    void append(Instruction instruction);
    void emit(Instruction instruction);
    void define(ir::Value value, Instruction instruction);
    bool last_is(Handler handler, Offset a) const;
    void drop_last();
    Code* finish();

    // vector.cpp
    void emit_vector(ir::Value value, const ir::Inst& inst);

    // operands.cpp
    Offset reserve(size_t size, size_t alignment = 8);
    Offset slot(int64_t index);
    Offset constant(int64_t bits);
    Offset floating_operand(ir::Value value);
    Offset use(ir::Value value);
    void consume(ir::Value value);
    void drop_operands(ir::Value value);
    const ir::Inst* deferred(ir::Value value, ir::Op op) const;
    std::optional<int32_t> immediate(ir::Value value) const;
    Offset destination(ir::Value value);
    void release_operands();
    std::span<const Offset> take_stale_words();
    void set_alias(ir::Value value, Offset offset);
    void copy_out_aliases(Offset from = 0, Offset to = INT32_MAX);

    // translate_memory.cpp
    std::optional<Offset> frame_offset(ir::Value base, int64_t displacement);
    Scaled match_scaled(ir::Value value) const;
    Address use_address(const ir::Inst& inst);
    void absorb_check(Address& address);
    bool emit_address_sum(ir::Value value, const ir::Inst& inst);
    void emit_load(ir::Value value, const ir::Inst& inst);
    void emit_store(const ir::Inst& inst);
    void adopt_parameters(const ir::Inst& first_store);
    bool fills_word(ir::Value slot, int64_t displacement, uint32_t size) const;
    void store_word(Offset to, ir::Value value, ir::Access access);
    void emit_copy(const ir::Inst& inst);
    void emit_zero(const ir::Inst& inst);
    void emit_atomic(ir::Value value, const ir::Inst& inst);
    void emit_fence(bool full);
    void emit_bounds_check(const ir::Inst& inst);

    // translate_control.cpp
    Comparison use_comparison(const ir::Inst& compare);
    void emit_branch(const ir::Inst& inst);
    void emit_jump(const ir::Inst& inst);
    void emit_jump_table(const ir::Inst& inst);
    void emit_return(ir::Value value);
    void emit_call(ir::Value value, const ir::Inst& inst);
    void emit_service(ir::Value value, const ir::Inst& inst);
    void add_probe(const ir::Inst& inst);
    ir::BlockId skip_empty(ir::BlockId block) const;
    void resolve_edges();

    const ir::Function& function_;
    Arena& arena_;
    Arena& scratch_;

    std::span<ValueState> values_;
    std::span<Offset> slots_;
    std::span<uint32_t> block_starts_;
    ArenaVector<Instruction> instructions_;
    ArenaVector<ir::SiteId> sites_;
    ArenaVector<uint64_t> constants_;  // from the activation downward
    ArenaVector<Edge> edges_;
    ArenaVector<Probe> probes_;

    ArenaVector<ir::Value> aliases_;
    ArenaVector<ir::Value> dying_;  // temporaries whose last user is being translated
    uint32_t pending_users_ = 0;    // instructions that wait while a deferred operand is emitted
    ArenaVector<Offset> free_words_;
    uint32_t cleared_words_ = 0;  // how many of `free_words_`, from the first, a call in `cleared_in_` zeroed
    uint32_t cleared_in_ = 0;     // a `block_start_`
    ArenaVector<Offset> free_vectors_;
    size_t size_above_base_ = 0;
    Offset results_area_ = unassigned;
    Offset latest_results_ = 0;

    ir::SiteId site_ = 0;
    ir::BlockId next_block_ = ir::no_block;  // the one that the current block falls into
    uint32_t block_start_ = 0;
    ir::Value last_defined_ = ir::no_value;  // the result of the latest instruction, if its `to` may be redirected
};

}  // namespace kiln::interp
