#include "ir/verifier.hpp"

#include <algorithm>
#include <vector>

#include "ir/graph.hpp"
#include "ir/text.hpp"
#include "ir/vector_ops.hpp"
#include "support/error.hpp"

namespace kiln::ir {

namespace {

class Verifier {
public:
    Verifier(const Function& function, std::string_view stage)
        : function_(function), stage_(stage), order_(function), positions_(function.insts.size()) {}

    void run() {
        check_roots();
        for (BlockId block : order_.blocks()) check_block(block);
        check_edges();
        Dominators dominators(function_, order_);
        for (BlockId block : order_.blocks()) {
            block_ = block;
            for (Value value : function_.blocks[block].insts) {
                value_ = value;
                check_operands(dominators);
                require(has_right_types(function_[value]), "wrong types");
            }
        }
    }

private:
    void require(bool condition, std::string_view fault) const {
        if (condition) return;
        fail<InternalError>("invalid IR after {}: {} at v{} ({}) in b{}\n{}", stage_, fault, value_,
                            info(function_[value_].op).name, block_, print(function_));
    }

    Type type(Value value) const { return function_[value].type; }

    void check_roots() {
        require(function_.blocks[entry_block].predecessors.empty(), "an edge into the entry");
        for (const Region& region : function_.regions) {
            if (region.pad == no_block) continue;
            block_ = region.pad;
            require(function_.blocks[block_].predecessors.empty(), "an edge into a pad");
        }
    }

    void check_block(BlockId block) {
        block_ = block;
        value_ = no_value;
        const ArenaVector<Value>& insts = function_.blocks[block].insts;
        require(!insts.empty(), "an empty block");
        for (uint32_t i = 0; i < insts.size(); ++i) {
            value_ = insts[i];
            const Inst& inst = function_[value_];
            require(positions_[value_] == 0, "an instruction in two places");
            positions_[value_] = i + 1;
            require(inst.op != Op::nop && !has_any(inst.op, floating), "an instruction that belongs in no block");
            require(inst.block == block, "the wrong block recorded");
            require(inst.site < function_.sites.size(), "no such site");
            require(has_any(inst.op, terminator) == (i + 1 == insts.size()), "a misplaced or missing terminator");
            check_place(inst, i == 0 ? no_value : insts[i - 1]);
        }
        uint32_t exits = function_.blocks[block].successors.size();
        Op last = function_[value_].op;
        require(last == Op::jump_table ? exits != 0
                                       : exits == (last == Op::branch ? 2
                                                   : last == Op::jump ? 1
                                                                      : 0),
                "the wrong number of successors");
    }

    void check_place(const Inst& inst, Value previous) const {
        const Inst& before = function_[previous];
        if (inst.op == Op::phi || inst.op == Op::param) {
            require(previous == no_value || before.op == inst.op, "an instruction that must open its block");
            require((inst.op == Op::param) == (block_ == entry_block), "a phi in the entry, or a param elsewhere");
        } else if (inst.op == Op::result) {
            require(previous == inst.a() || (before.op == Op::result && before.a() == inst.a()), "a stray result");
        }
        if (before.is_tail || (before.op == Op::result && function_[before.a()].is_tail)) {
            require(inst.op == Op::result || inst.op == Op::ret, "work after a tail call");
        }
    }

    void check_edges() {
        value_ = no_value;
        std::vector<std::pair<BlockId, BlockId>> leaving, entering;
        for (BlockId block = 0; block < function_.blocks.size(); ++block) {
            for (BlockId to : function_.blocks[block].successors) leaving.emplace_back(block, to);
            for (BlockId from : function_.blocks[block].predecessors) entering.emplace_back(from, block);
        }
        std::sort(leaving.begin(), leaving.end());
        std::sort(entering.begin(), entering.end());
        auto [left, entered] = std::mismatch(leaving.begin(), leaving.end(), entering.begin(), entering.end());
        block_ = left != leaving.end() ? left->first : entered != entering.end() ? entered->first : no_block;
        require(block_ == no_block, "successors that differ from the predecessors");
    }

    void check_operands(const Dominators& dominators) const {
        bool is_phi = function_[value_].op == Op::phi;
        std::span<Value> operands = function_.operands(value_);
        const ArenaVector<BlockId>& predecessors = function_.blocks[block_].predecessors;
        require(!is_phi || operands.size() == predecessors.size(), "a phi that does not match its predecessors");
        for (size_t i = 0; i < operands.size(); ++i) {
            const Inst& definition = function_[operands[i]];
            BlockId user = is_phi ? predecessors[i] : block_;
            if (has_any(definition.op, floating) || !order_.is_reachable(user)) continue;
            require(positions_[operands[i]] != 0, "an operand that is in no block");
            bool is_above = definition.block == user ? is_phi || positions_[operands[i]] < positions_[value_]
                                                     : dominators.dominates(definition.block, user);
            require(is_above, "an operand that does not dominate its use");
        }
    }

    bool have_types(std::span<const Value> values, std::span<const Type> types) const {
        return std::equal(values.begin(), values.end(), types.begin(), types.end(),
                          [&](Value value, Type wanted) { return type(value) == wanted; });
    }

    bool all_have_own_type() const {
        std::span<Value> operands = function_.operands(value_);
        return std::all_of(operands.begin(), operands.end(),
                           [&](Value operand) { return type(operand) == type(value_); });
    }

    bool is_listed(VectorOpcode opcode) const {
        if (opcode.op() == VectorOp::x86 || opcode.op() == VectorOp::arm) return true;
        int arity = info(opcode.op()).arity;
        return has_lane(opcode.op(), opcode.lane()) &&
               (arity == variadic || arity == std::ssize(function_.operands(value_)));
    }

    bool has_right_types(const Inst& inst) const {
        using enum Type;
        if (has_any(inst.op, scalar_op)) return has_right_arithmetic_types(inst);
        if (is_call(inst.op)) {
            std::span<Value> operands = function_.operands(value_);
            const Signature& signature = inst.signature();
            return !operands.empty() && type(operands[0]) == i64 &&
                   have_types(operands.subspan(1), signature.parameters) &&
                   inst.type == (signature.results.empty() ? none : signature.results[0]);
        }
        auto is_item = [&](std::span<const Type> types) {
            return static_cast<size_t>(inst.imm) < types.size() && types[inst.imm] == inst.type;
        };
        switch (inst.op) {
        case Op::param: return is_item(function_.signature.parameters);
        case Op::result: return is_call(function_[inst.a()].op) && is_item(function_[inst.a()].signature().results);
        case Op::vector: return is_listed(VectorOpcode(inst.imm));
        case Op::phi: return inst.type != none && all_have_own_type();
        case Op::ret: return have_types(function_.operands(value_), function_.signature.results);
        case Op::load: return type(inst.a()) == i64 && inst.type == type_of(inst.access());
        case Op::store:
        case Op::atomic_add:
        case Op::atomic_exchange:
        case Op::atomic_compare_exchange: return type(inst.a()) == i64 && type(inst.b()) == type_of(inst.access());
        case Op::copy:
        case Op::allocate_array:
        case Op::lookup: return type(inst.a()) == i64 && type(inst.b()) == i64;
        case Op::zero:
        case Op::stack_allocate:
        case Op::check_null:
        case Op::check_address:
        case Op::allocate:
        case Op::initialize: return type(inst.a()) == i64;
        case Op::check_bounds: return is_integer(type(inst.a())) && type(inst.a()) == type(inst.b());
        case Op::trap_if:
        case Op::branch:
        case Op::jump_table: return type(inst.a()) == i32;
        default: return true;
        }
    }

    bool has_right_arithmetic_types(const Inst& inst) const {
        using enum Type;
        Type own = inst.type, a = type(inst.a()), b = type(inst.b());
        if (has_any(inst.op, shift_op | rotate_op)) return is_integer(own) && a == own && b == i32;
        if (has_any(inst.op, float_op)) return is_float(own) && all_have_own_type();
        if (has_any(inst.op, small_extension_op)) return own == i32 && a == i32;
        switch (inst.op) {
        case Op::add:
        case Op::sub:
        case Op::mul:
        case Op::div:
        case Op::neg: return (is_integer(own) || is_float(own)) && all_have_own_type();
        case Op::sext32:
        case Op::zext32: return own == i64 && a == i32;
        case Op::truncate: return own == i32 && a == i64;
        case Op::int_to_float: return is_float(own) && is_integer(a);
        case Op::uint_to_float: return is_float(own) && a == i64;
        case Op::float_to_int:
        case Op::float_to_uint: return is_integer(own) && is_float(a);
        case Op::float_to_float: return is_float(own) && is_float(a);
        case Op::bitcast: return is_float(own) != is_float(a) && size_of(access_of(own)) == size_of(access_of(a));
        case Op::compare: return own == i32 && a == b && (is_integer(a) || is_float(a));
        case Op::select: return a == i32 && b == own && type(inst.c()) == own;
        default: return is_integer(own) && all_have_own_type();
        }
    }

    const Function& function_;
    std::string_view stage_;
    BlockOrder order_;
    std::vector<uint32_t> positions_;  // in the block, from one
    BlockId block_ = entry_block;
    Value value_ = no_value;
};

}  // namespace

void verify(const Function& function, std::string_view stage) { Verifier(function, stage).run(); }

}  // namespace kiln::ir
