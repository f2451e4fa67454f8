#pragma once

#include <cstdint>
#include <iterator>
#include <span>

#include "ir/addresses.hpp"
#include "ir/ops.hpp"
#include "support/arena.hpp"
#include "support/arena_vector.hpp"

namespace kiln::ir {

/// An instruction, and the value that it defines. Index 0 is none.
using Value = uint32_t;
using BlockId = uint32_t;
using SiteId = uint32_t;
using RegionId = uint16_t;

inline constexpr Value no_value = 0;
inline constexpr BlockId entry_block = 0;
inline constexpr BlockId no_block = UINT32_MAX;
inline constexpr RegionId no_region = UINT16_MAX;
inline constexpr uint32_t no_slot = UINT32_MAX;
inline constexpr size_t max_results = 4;

/// A signature after lowering, so of scalars only. It omits the ThreadState that a `call_runtime` passes.
struct Signature {
    std::span<const Type> parameters;
    std::span<const Type> results;
};

/// One scalar field of a struct, with nested structs flattened.
struct Leaf {
    uint32_t offset;
    Access access;
};

/// The shape of a slot, or of the memory that `copy` and `zero` cover.
struct Layout {
    uint32_t size;
    uint32_t alignment;
    bool has_references;  // object references: copy whole aligned words, and with a barrier
    /// In order and disjoint; bytes outside them are padding that need not be kept. Empty if there are too many.
    std::span<const Leaf> leaves;
};

/// The layout of one scalar, which lives for ever.
const Layout* layout_of(Access access);

/// Frame memory, uninitialised on entry.
struct Slot {
    const Layout* layout;
    bool exposed = false;  // read from outside the IR, so it stays in memory and keeps all its stores
    Value address = no_value;
};

/// Where in the program an instruction is, for stack traces, handlers and profiles.
struct Site {
    /// The offset of a call that has the interpreter finish the method, so that this frame no longer counts.
    static constexpr uint32_t handed_over = UINT32_MAX;

    uint32_t il_offset = 0;
    uint16_t inlinee = 0;
    RegionId region = no_region;  // the innermost one
};

/// A method whose code is in the function. Inlinee 0 is the function's own method.
struct Inlinee {
    void* method;
    SiteId call_site;
};

/// One exception clause. A throwing instruction may reach the pad of its site's region, or of any region around it.
struct Region {
    enum class Kind : uint8_t { typed_catch, filter, cleanup };
    Kind kind;
    RegionId parent;
    /// The landing pad: a block without predecessors. It uses no value that is defined before it, except floating ones;
    /// everything else reaches it through slots. `no_block` once nothing in the region can throw, or a cleanup has
    /// nothing to do.
    BlockId pad;
    void* selector;  // the type caught, or the filter's method
};

struct Inst {
    Op op = Op::nop;
    Type type = Type::none;
    uint8_t aux = 0;
    Space space : 3 = Space::unknown;  // of a load, a store, or the destination of a copy or zero
    bool is_volatile : 1 = false;      // a load that acquires or a store that releases; never removed or merged
    bool no_barrier : 1 = false;       // a store or copy whose references need no write barrier
    bool non_null : 1 = false;         // the value is known to be a usable address
    bool profiled : 1 = false;         // a branch or jump_table whose edges the interpreter counts
    bool is_tail : 1 = false;          // a call, directly followed by `ret` of its results, that must reuse the frame
    /// Of a variadic instruction: the start and length of its operands in `Function::lists`.
    Value operands[3] = {};
    SiteId site = 0;
    BlockId block = no_block;
    int64_t imm = 0;

    Value a() const { return operands[0]; }
    Value b() const { return operands[1]; }
    Value c() const { return operands[2]; }
    Access access() const { return static_cast<Access>(aux); }
    Condition condition() const { return static_cast<Condition>(aux); }
    const Layout& layout() const { return *reinterpret_cast<const Layout*>(imm); }
    const Signature& signature() const { return *reinterpret_cast<const Signature*>(imm); }
};
static_assert(sizeof(Inst) == 32);

struct Block {
    ArenaVector<Value> insts;           // ends with a terminator; empty once the block is removed
    ArenaVector<BlockId> predecessors;  // one entry for each edge
    ArenaVector<BlockId> successors;
    float weight = 1;  // executions for each call of the function
};

/// A method in SSA form. The importer's output has no phis: values that merge go through slots.
/// Adding an instruction or a block invalidates references to the others.
class Function {
public:
    /// Starts with an empty entry block and the prologue's site, and with no inlinee.
    explicit Function(Arena& memory);

    Inst& operator[](Value value) const { return insts[value]; }

    std::span<Value> operands(Inst& inst) const {
        int arity = info(inst.op).arity;
        if (arity == variadic) return {lists.data() + inst.operands[0], inst.operands[1]};
        return {inst.operands, static_cast<size_t>(arity)};
    }
    std::span<Value> operands(Value value) const { return operands(insts[value]); }
    Inst& terminator(BlockId block) const { return insts[blocks[block].insts.back()]; }
    /// Gives a variadic instruction a new list.
    void set_operands(Inst& inst, std::span<const Value> values);

    /// Adds the instruction to no block.
    Value add(const Inst& inst) {
        added_ops_[static_cast<size_t>(inst.op)] = true;
        insts.push_back(arena, inst);
        return insts.size() - 1;
    }
    /// Whether such an instruction was ever added. One that folding has turned into `op` in place does not count.
    bool may_have(Op op) const { return added_ops_[static_cast<size_t>(op)]; }
    BlockId add_block();
    void add_edge(BlockId from, BlockId to);
    /// Returns the slot's `Op::slot` value.
    Value add_slot(const Layout* layout, bool exposed = false);

    /// Equal constants are one value.
    Value constant(Type type, int64_t bits, Symbol symbol = Symbol::none);
    Value vector_constant(Type type, const void* bytes);
    /// Every address enters the function here.
    Value address(const void* pointer, Symbol symbol);
    Value thread();
    bool is_constant(Value value) const { return insts[value].op == Op::constant; }
    bool may_be_address(Value value) const { return is_constant(value) && addresses.may_include(insts[value].imm); }

    Arena& arena;
    Signature signature;
    ArenaVector<Inst> insts;
    ArenaVector<Value> lists;
    ArenaVector<Block> blocks;  // the entry block has no predecessors
    ArenaVector<Slot> slots;
    ArenaVector<Site> sites;  // the first is the prologue's, outside every region
    ArenaVector<Inlinee> inlinees;
    ArenaVector<Region> regions;
    Addresses addresses;
    /// An exposed slot that holds the first argument of this function's filters.
    uint32_t filter_context_slot = no_slot;
    /// Whether it contains a mark from `mark_unchecked_cast`.
    bool has_unchecked_casts = false;

private:
    Value& find_constant(Type type, int64_t bits, Symbol symbol);

    ArenaVector<Value> vector_constants_;
    ArenaVector<Value> constants_;  // an open hash table
    uint32_t constant_count_ = 0;
    Value thread_ = no_value;
    bool added_ops_[std::size(op_table)] = {};
};

}  // namespace kiln::ir
