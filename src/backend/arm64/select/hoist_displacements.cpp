#include <bit>
#include <span>
#include <utility>

#include "backend/arm64/select/selector.hpp"

namespace kiln::backend::arm64 {

namespace {

class Hoister {
public:
    explicit Hoister(Selection& selection)
        : function_(selection.function), machine_(selection.machine), indices_(selection.block_indices) {}

    void run() {
        const std::span<const bool> is_irreducible = find_irreducible_loops();
        for (const MachineBlock& block : machine_.blocks) {
            if (block.loop != no_index && !is_irreducible[block.loop]) rewrite(block);
        }
    }

private:
    struct Hoisted {
        ir::BlockId preheader;
        Value base;
        int64_t displacement;
        Value sum;
    };

    /// By loop: whether a `goto` or a handler enters it past its header, and so past what is computed before that.
    std::span<bool> find_irreducible_loops() const {
        const std::span<bool> found = function_.arena.array<bool>(machine_.loops.size());
        for (uint32_t index = 0; index < machine_.blocks.size(); ++index) {
            for (const Edge* edge : machine_.blocks[index].predecessors) {
                for (uint32_t loop = machine_.blocks[index].loop;
                     loop != no_index && !machine_.loops[loop].blocks.contains(edge->from);
                     loop = machine_.loops[loop].parent) {
                    found[loop] |= index != machine_.loops[loop].blocks.first;
                }
            }
        }
        return found;
    }

    void rewrite(const MachineBlock& block) {
        ArenaVector<Value>& insts = function_.blocks[block.source].insts;
        ArenaVector<Value> rewritten;
        for (uint32_t i = 0; i < insts.size(); ++i) {
            const Value access = insts[i];
            const auto [base, index] = split_address(function_[access]);
            const Value sum = base == ir::no_value ? base : displaced(base, function_[access].imm, block);
            if (sum == ir::no_value) {
                if (!rewritten.empty()) rewritten.push_back(function_.arena, access);
                continue;
            }
            for (uint32_t earlier = rewritten.empty() ? 0 : i; earlier < i; ++earlier) {
                rewritten.push_back(function_.arena, insts[earlier]);
            }
            const Value address = add(Op::add, Type::i64, sum, index, block.source, function_[access].site);
            function_[access].operands[0] = address;
            function_[access].imm = 0;
            // The displaced base may point outside its object, and then would not keep it alive or in place.
            const Value kept =
                add(Op::keep_alive, Type::none, base, ir::no_value, block.source, function_[access].site);
            for (Value each : {address, kept, access}) rewritten.push_back(function_.arena, each);
        }
        if (!rewritten.empty()) insts = rewritten;
    }

    /// The base and the index, if the access has a displacement too, and could take the index if it had none.
    std::pair<Value, Value> split_address(const Inst& access) const {
        if (access.op != Op::load && access.op != Op::store) return {};
        const bool may_be_ordered =
            access.is_volatile || (access.op == Op::store && access.access() == ir::Access::ref);
        const Inst& sum = function_[access.a()];
        if (access.imm == 0 || may_be_ordered || sum.op != Op::add || function_.is_constant(sum.b())) return {};
        for (auto [base, index] : {std::pair(sum.a(), sum.b()), std::pair(sum.b(), sum.a())}) {
            const Inst& offset = function_[index];
            const bool is_scaled = offset.op == Op::shl && function_.is_constant(offset.b()) &&
                                   function_[offset.b()].imm == std::countr_zero(ir::size_of(access.access()));
            if (is_scaled || offset.op == Op::zext32 || offset.op == Op::sext32) return {base, index};
        }
        return {};
    }

    /// `base + displacement`, computed before the loop of `block`; none if that would not save work.
    Value displaced(Value base, int64_t displacement, const MachineBlock& block) {
        const Range loop = machine_.loops[block.loop].blocks;
        const ir::BlockId defined_in = function_[base].block;
        if (defined_in != ir::no_block && loop.contains(indices_[defined_in])) return ir::no_value;
        const MachineBlock* before = nullptr;
        for (const Edge* edge : machine_.blocks[loop.first].predecessors) {
            if (loop.contains(edge->from)) continue;
            if (std::exchange(before, &machine_.blocks[edge->from]) != nullptr) return ir::no_value;
        }
        if (before == nullptr || before->weight * 2 > block.weight) return ir::no_value;
        const ir::BlockId preheader = before->source;
        for (uint32_t i = hoisted_.size(); i-- > 0 && hoisted_[i].preheader == preheader;) {
            if (hoisted_[i].base == base && hoisted_[i].displacement == displacement) return hoisted_[i].sum;
        }
        const Value sum = add(Op::add, Type::i64, base, function_.constant(Type::i64, displacement), preheader,
                              function_.terminator(preheader).site);
        ArenaVector<Value>& insts = function_.blocks[preheader].insts;
        insts.push_back(function_.arena, std::exchange(insts.back(), sum));
        hoisted_.push_back(function_.arena, {preheader, base, displacement, sum});
        return sum;
    }

    Value add(Op op, Type type, Value a, Value b, ir::BlockId block, ir::SiteId site) {
        return function_.add({.op = op, .type = type, .operands = {a, b}, .site = site, .block = block});
    }

    ir::Function& function_;
    const MachineFunction& machine_;
    std::span<const uint32_t> indices_;
    ArenaVector<Hoisted> hoisted_;
};

}  // namespace

void hoist_displacements(Selection& selection) { Hoister(selection).run(); }

}  // namespace kiln::backend::arm64
