#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <vector>

#include "ir/arm/instruction.hpp"
#include "ir/graph.hpp"
#include "ir/names.hpp"
#include "ir/text.hpp"
#include "ir/x86/instructions.hpp"

namespace kiln::ir {

namespace {

template <class Enum>
std::string_view name(std::span<const std::string_view> names, Enum value) {
    return static_cast<size_t>(value) < names.size() ? names[static_cast<size_t>(value)] : "?";
}

class Printer {
public:
    Printer(const Function& function, Numbering numbering)
        : function_(function),
          compact_(numbering == Numbering::compact),
          value_numbers_(function.insts.size()),
          block_numbers_(function.blocks.size()) {}

    std::string run() {
        std::vector<BlockId> blocks = number();
        print_heading();
        for (BlockId block : blocks) {
            put("b{}:", block_number(block));
            if (!compact_) put("  ; weight {:.3g}", function_.blocks[block].weight);
            put("\n");
            for (Value value : function_.blocks[block].insts) print_inst(value, block);
        }
        return std::move(text_);
    }

private:
    template <class... Args>
    void put(fmt::format_string<Args...> format, Args&&... args) {
        text_ += fmt::vformat(format, fmt::make_format_args(args...));
    }

    uint32_t block_number(BlockId block) const { return compact_ ? block_numbers_[block] : block; }

    std::vector<BlockId> number() {
        BlockOrder order(function_);
        std::vector<BlockId> blocks(order.blocks().begin(), order.blocks().end());
        for (BlockId block = 0; block < function_.blocks.size(); ++block) {
            if (!order.is_reachable(block) && !function_.blocks[block].insts.empty()) blocks.push_back(block);
        }
        uint32_t next_value = 0, next_block = 0;
        used_slots_.resize(function_.slots.size());
        for (BlockId block : blocks) {
            block_numbers_[block] = next_block++;
            for (Value value : function_.blocks[block].insts) {
                if (function_[value].type != Type::none) value_numbers_[value] = ++next_value;
                for (Value operand : function_.operands(value)) {
                    if (function_[operand].op == Op::slot) used_slots_[function_[operand].imm] = true;
                }
            }
        }
        return blocks;
    }

    void print_types(std::span<const Type> types) {
        put("(");
        for (size_t i = 0; i < types.size(); ++i) put("{}{}", i == 0 ? "" : ", ", name(type_names, types[i]));
        put(")");
    }

    void print_layout(const Layout& layout) {
        put(" {{{} align {}", layout.size, layout.alignment);
        for (const Leaf& leaf : layout.leaves) put(", {}@{}", name(access_names, leaf.access), leaf.offset);
        put("{}}}", layout.has_references && layout.leaves.empty() ? ", references" : "");
    }

    void print_heading() {
        put("function ");
        print_types(function_.signature.parameters);
        put(" -> ");
        print_types(function_.signature.results);
        put("\n");
        for (uint32_t i = 0; i < function_.slots.size(); ++i) {
            if (!used_slots_[i]) continue;
            put("slot s{}", i);
            print_layout(*function_.slots[i].layout);
            put("{}\n", function_.slots[i].exposed ? " exposed" : "");
        }
        for (uint32_t i = 0; i < function_.regions.size(); ++i) {
            const Region& region = function_.regions[i];
            put("region r{} {}", i, name(region_kind_names, region.kind));
            if (region.pad != no_block) put(" pad b{}", block_number(region.pad));
            if (region.parent != no_region) put(" in r{}", region.parent);
            put("\n");
        }
    }

    void print_constant(const Inst& inst) {
        float single = std::bit_cast<float>(static_cast<uint32_t>(inst.imm));
        double wide = std::bit_cast<double>(inst.imm);
        if (inst.aux != 0)
            put("{}:{:#x}", name(symbol_names, inst.aux), static_cast<uint64_t>(inst.imm));
        else if (is_integer(inst.type))
            put("{}{}", inst.imm, inst.type == Type::i64 ? "L" : "");
        else if (inst.type == Type::f32 && std::isfinite(single))
            put("{}f", single);
        else if (inst.type == Type::f64 && std::isfinite(wide))
            put("{}d", wide);
        else
            put("{}:{:#x}", name(type_names, inst.type), static_cast<uint64_t>(inst.imm));
    }

    void print_value(Value value) {
        const Inst& inst = function_[value];
        switch (inst.op) {
        case Op::constant: return print_constant(inst);
        case Op::slot: return put("s{}", inst.imm);
        case Op::thread: return put("thread");
        case Op::vector_constant:
            put("{}:", name(type_names, inst.type));
            for (uint32_t i = 0; i < size_of(access_of(inst.type)); ++i) {
                put("{:02x}", reinterpret_cast<const uint8_t*>(inst.imm)[i]);
            }
            return;
        default: return put("v{}", compact_ ? value_numbers_[value] : value);
        }
    }

    void print_operands(Value value, BlockId block) {
        const Inst& inst = function_[value];
        const auto& predecessors = function_.blocks[block].predecessors;
        std::span<Value> operands = function_.operands(value);
        for (size_t i = 0; i < operands.size(); ++i) {
            bool is_address = i == 0 && has_access(inst.op);
            put("{}{}", i == 0 ? " " : ", ", is_address ? "[" : "");
            if (inst.op == Op::phi && i < predecessors.size()) put("b{}: ", block_number(predecessors[i]));
            print_value(operands[i]);
            if (is_address && inst.imm != 0) put(" + {}", inst.imm);
            if (is_address) put("]");
        }
        if (!has_any(inst.op, terminator)) return;
        const char* separator = operands.empty() ? " " : ", ";
        for (BlockId successor : function_.blocks[block].successors) {
            put("{}b{}", separator, block_number(successor));
            separator = ", ";
        }
    }

    void print_vector_opcode(int64_t imm) {
        const VectorOpcode opcode(imm);
        put(" op={}", info(opcode.op()).name);
        if (opcode.op() == VectorOp::x86) put(".{}", info(x86::instruction_of(opcode)).name);
        if (opcode.op() == VectorOp::arm) {
            const auto instruction = arm::Instruction::of(imm);
            put(".{:#010x}{}", instruction.word, instruction.is_tied ? ".tied" : "");
        }
        if (info(opcode.op()).lanes != lanes::untyped) put(".{}", name(lane_names, opcode.lane()));
    }

    void print_attributes(const Inst& inst) {
        if (inst.op == Op::copy || inst.op == Op::zero) {
            print_layout(inst.layout());
        } else if (inst.op == Op::vector) {
            print_vector_opcode(inst.imm);
        } else if (inst.op == Op::branch) {
            if (inst.imm != certain / 2) put(" likely={:.3g}", static_cast<double>(inst.imm) / certain);
        } else if (!has_access(inst.op) && !is_call(inst.op) && inst.op != Op::jump_table) {
            if (inst.imm != 0 || inst.op == Op::param) put(" imm={}", inst.imm);
        }
        if (inst.aux != 0 && aux_names(inst.op).empty()) put(" aux={}", inst.aux);
        if (inst.space != Space::unknown) put(" {}", name(space_names, inst.space));
        if (inst.is_volatile) put(" volatile");
        if (inst.no_barrier) put(" no_barrier");
        if (inst.non_null) put(" non_null");
        if (inst.profiled) put(" profiled");
        if (inst.is_tail) put(" tail");
        RegionId region = function_.sites[inst.site].region;
        if (region != no_region && has_any(inst.op, throws)) put(" in r{}", region);
    }

    void print_inst(Value value, BlockId block) {
        const Inst& inst = function_[value];
        put("  ");
        if (inst.type != Type::none) put("v{} = ", compact_ ? value_numbers_[value] : value);
        put("{}", info(inst.op).name);
        if (inst.type != Type::none && !has_access(inst.op) && inst.op != Op::compare) {
            put(".{}", name(type_names, inst.type));
        }
        if (!aux_names(inst.op).empty()) put(".{}", name(aux_names(inst.op), inst.aux));
        print_operands(value, block);
        print_attributes(inst);
        put("\n");
    }

    const Function& function_;
    bool compact_;
    std::vector<uint32_t> value_numbers_;
    std::vector<uint32_t> block_numbers_;
    std::vector<bool> used_slots_;
    std::string text_;
};

}  // namespace

std::string print(const Function& function, Numbering numbering) { return Printer(function, numbering).run(); }

}  // namespace kiln::ir
