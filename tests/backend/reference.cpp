#include <array>
#include <bit>

#include "backend/random_program.hpp"
#include "ir/edit.hpp"
#include "ir/evaluate.hpp"

namespace kiln::backend {

namespace {

using namespace ir;

class Evaluator {
public:
    Evaluator(const Function& function, const Words& arguments)
        : function_(function), arguments_(arguments), values_(function.insts.size()), slot_(memory_size) {
        for (Value value = 1; value < values_.size(); ++value) {
            if (function[value].op == Op::constant) values_[value][0] = function[value].imm;
            if (function[value].op == Op::slot) values_[value][0] = reinterpret_cast<int64_t>(slot_.data());
        }
    }

    std::optional<Words> run() {
        for (BlockId block = entry_block;;) {
            for (Value value : function_.blocks[block].insts) {
                if (!step(value)) return std::nullopt;
            }
            Inst& last = function_.terminator(block);
            if (last.op == Op::ret) return results(last);
            const auto& successors = function_.blocks[block].successors;
            auto selector = static_cast<uint32_t>(word(last.a()));
            BlockId next =
                successors[last.op == Op::branch ? selector == 0 : std::min(selector, successors.size() - 1)];
            enter(block, next);
            block = next;
        }
    }

private:
    /// A scalar is in the first word, as a constant would hold it.
    using Bits = std::array<int64_t, 4>;

    int64_t word(Value value) const { return values_[value][0]; }
    std::byte* place(const Inst& inst) const { return reinterpret_cast<std::byte*>(word(inst.a()) + inst.imm); }

    static Bits read(const void* address, Access access) {
        Bits bits{};
        std::memcpy(bits.data(), address, size_of(access));
        if (access == Access::i8) bits[0] = static_cast<int8_t>(bits[0]);
        if (access == Access::i16) bits[0] = static_cast<int16_t>(bits[0]);
        if (access == Access::i32) bits[0] = static_cast<int32_t>(bits[0]);
        return bits;
    }

    Words results(Inst& ret) const {
        Words words;
        for (Value value : function_.operands(ret)) {
            words.push_back(size_of(access_of(function_[value].type)) == 4 ? word(value) & UINT32_MAX : word(value));
        }
        return words;
    }

    void enter(BlockId from, BlockId to) {
        std::vector<Bits> incoming;
        std::span<Value> phis = phis_of(function_, to);
        for (Value phi : phis)
            incoming.push_back(values_[function_.operands(phi)[predecessor_index(function_, to, from)]]);
        for (size_t i = 0; i < phis.size(); ++i) values_[phis[i]] = incoming[i];
    }

    Bits atomic(const Inst& inst) {
        size_t size = size_of(inst.access());
        Bits old_value = read(place(inst), inst.access());
        uint64_t value = word(inst.b()) + (inst.op == Op::atomic_add ? static_cast<uint64_t>(old_value[0]) : 0);
        bool refused =
            inst.op == Op::atomic_compare_exchange && std::memcmp(place(inst), &values_[inst.c()], size) != 0;
        if (!refused) std::memcpy(place(inst), &value, size);
        return old_value;
    }

    Bits call(Value value) {
        std::span<Value> operands = function_.operands(value);
        auto at = [&](size_t i) { return word(operands[i]); };
        uint64_t result = mix(at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), std::bit_cast<double>(at(9)),
                              std::bit_cast<double>(at(10)));
        return read(&result, access_of(function_[value].type));
    }

    bool step(Value value) {
        const Inst& inst = function_[value];
        Bits& result = values_[value];
        auto pointer = [&](Value operand) { return reinterpret_cast<void*>(word(operand)); };
        switch (inst.op) {
        case Op::param: result = read(&arguments_[inst.imm], access_of(inst.type)); return true;
        case Op::select: result = values_[word(inst.a()) != 0 ? inst.b() : inst.c()]; return true;
        case Op::load: result = read(place(inst), inst.access()); return true;
        case Op::store: std::memcpy(place(inst), &values_[inst.b()], size_of(inst.access())); return true;
        case Op::copy: std::memmove(pointer(inst.a()), pointer(inst.b()), inst.layout().size); return true;
        case Op::zero: std::memset(pointer(inst.a()), 0, inst.layout().size); return true;
        case Op::atomic_add:
        case Op::atomic_exchange:
        case Op::atomic_compare_exchange: result = atomic(inst); return true;
        case Op::call_leaf:
        case Op::call_native: result = call(value); return true;
        default: break;
        }
        if (inst.op == Op::phi || inst.op == Op::poll || has_any(inst.op, terminator)) return true;
        auto scalar = evaluate(inst, function_[inst.a()].type, word(inst.a()), word(inst.b()), word(inst.c()));
        result[0] = scalar.value_or(0);
        return scalar.has_value();
    }

    const Function& function_;
    const Words& arguments_;
    std::vector<Bits> values_;
    std::vector<std::byte> slot_;
};

}  // namespace

std::optional<Words> evaluate_program(const Function& function, const Words& arguments) {
    return Evaluator(function, arguments).run();
}

}  // namespace kiln::backend
