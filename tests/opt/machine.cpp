#include "opt/machine.hpp"

#include <array>
#include <map>
#include <random>
#include <vector>

#include "ir/edit.hpp"
#include "ir/evaluate.hpp"

namespace kiln::opt {

using namespace ir;

namespace {

using Bytes = std::array<int64_t, 4>;  // wide enough for a vector

class Machine {
public:
    Machine(const Function& function, uint64_t seed)
        : function_(function), values_(function.insts.size()), random_(seed) {
        for (const Slot& slot : function.slots) values_[slot.address][0] = allocate(slot.layout->size, 0x5A);
        for (Value value = 1; value < values_.size(); ++value) {
            const Inst& inst = function[value];
            if (inst.op == Op::constant) values_[value][0] = inst.imm;
            if (inst.op == Op::vector_constant)
                values_[value] = load_unaligned<Bytes>(reinterpret_cast<void*>(inst.imm));
        }
        for (int64_t& node : nodes_) node = allocate(sizeof(Node));
        int64_t arrays[] = {new_array(random_() % 6), new_array(20), new_array(40 + random_() % 40), new_array(64)};
        auto sometimes = [&](int64_t object) { return random_() % 16 == 0 ? 0 : object; };
        for (int64_t node : nodes_) {
            *reinterpret_cast<Node*>(at(node, sizeof(Node))) = {
                0x1000, sometimes(nodes_[random_() % 3]), {small(), small()}, sometimes(arrays[random_() % 4])};
        }
        arguments_ = {small(), small(), sometimes(nodes_[0]), sometimes(arrays[random_() % 4]),
                      arrays[2 + random_() % 2]};
    }

    Outcome run(uint64_t fuel) {
        for (BlockId block = entry_block, from = no_block; fuel_used_ < fuel;) {
            enter(block, from);
            from = block;
            block = run_block(block);
            if (block != no_block) continue;
            for (int64_t node : nodes_) observe_node(node, 3);
            observe_array(arguments_[3]);
            observe_array(arguments_[4]);
            return {faulted_ ? Outcome::faulted : kind_, digest_, longest_};
        }
        return {Outcome::ran_too_long};
    }

private:
    int32_t small() { return static_cast<int32_t>(random_() % 24) - 2; }

    int64_t allocate(size_t size, uint8_t fill = 0) {
        int64_t address = next_address_;
        memory_[address].assign(size, fill);
        next_address_ += align_up(static_cast<int64_t>(size), 64) + 1024;
        return address;
    }

    int64_t new_array(size_t length, bool zeroed = false) {
        int64_t array = allocate(16 + 4 * length);
        store_unaligned(at(array + 8, 4), static_cast<int32_t>(length));
        for (size_t i = 0; i < length && !zeroed; ++i) store_unaligned(at(array + 16, 4 * length) + 4 * i, small());
        return array;
    }

    uint8_t* at(int64_t address, size_t size) {
        auto above = memory_.upper_bound(address);
        if (above != memory_.begin()) {
            auto& [start, bytes] = *--above;
            if (address - start + size <= bytes.size()) return bytes.data() + (address - start);
        }
        faulted_ = true;
        return nowhere_;
    }

    void observe(int64_t number) { digest_ = hash_mix(digest_, static_cast<uint64_t>(number)); }

    void observe_array(int64_t array) {
        int32_t length = array == 0 ? -1 : load_unaligned<int32_t>(at(array + 8, 4));
        observe(length);
        for (int64_t i = 0; i < length; ++i) observe(load_unaligned<int32_t>(at(array + 16 + 4 * i, 4)));
    }

    void observe_node(int64_t address, int depth) {
        observe(address != 0);
        if (address == 0 || depth == 0) return;
        auto node = load_unaligned<Node>(at(address, sizeof(Node)));
        for (int32_t number : node.numbers) observe(number);
        observe_array(node.items);
        observe_node(node.next, depth - 1);
    }

    void enter(BlockId block, BlockId from) {
        std::span<Value> phis = phis_of(function_, block);
        std::vector<Bytes> incoming;
        for (Value phi : phis)
            incoming.push_back(values_[function_.operands(phi)[predecessor_index(function_, block, from)]]);
        for (size_t i = 0; i < phis.size(); ++i) values_[phis[i]] = incoming[i];
    }

    BlockId run_block(BlockId block) {
        for (Value value : function_.blocks[block].insts) {
            const Inst& inst = function_[value];
            longest_ = std::max(longest_, ++fuel_used_ - last_poll_);
            if (inst.op == Op::ret) {
                for (Value result : function_.operands(value)) observe(values_[result][0]);
                return no_block;
            }
            if (inst.op == Op::jump) return function_.blocks[block].successors[0];
            if (has_any(inst.op, terminator)) {
                return function_.blocks[block].successors[chosen_successor(function_, block, values_[inst.a()][0])];
            }
            if (std::optional<Trap> trap = execute(value)) return throw_from(inst, *trap);
        }
        return no_block;
    }

    /// A pad gets nothing but memory.
    BlockId throw_from(const Inst& inst, Trap trap) {
        observe(static_cast<int64_t>(trap));
        last_poll_ = fuel_used_;
        RegionId region = function_.sites[inst.site].region;
        kind_ = region == no_region ? Outcome::threw : kind_;
        if (region == no_region) return no_block;
        faulted_ |= function_.regions[region].pad == no_block;
        return function_.regions[region].pad;
    }

    std::optional<Trap> execute(Value value) {
        const Inst& inst = function_[value];
        int64_t operands[3] = {};
        for (size_t i = 0; i < 3 && i < function_.operands(value).size(); ++i)
            operands[i] = values_[function_.operands(value)[i]][0];
        auto [a, b, c] = operands;
        int64_t& result = values_[value][0];
        auto trap_if = [](bool condition, Trap trap) { return condition ? std::optional(trap) : std::nullopt; };
        switch (inst.op) {
        case Op::phi: break;
        case Op::param: result = arguments_[inst.imm]; break;
        case Op::poll: last_poll_ = fuel_used_; break;
        case Op::load: values_[value] = load(inst.access(), a + inst.imm); break;
        case Op::store:
            std::memcpy(at(a + inst.imm, size_of(inst.access())), &values_[inst.b()], size_of(inst.access()));
            break;
        case Op::copy: std::memmove(at(a, inst.layout().size), at(b, inst.layout().size), inst.layout().size); break;
        case Op::zero: std::memset(at(a, inst.layout().size), 0, inst.layout().size); break;
        case Op::check_null:
        case Op::check_address: return trap_if(static_cast<uint64_t>(a) < null_page_size, Trap::null_reference);
        case Op::check_bounds:
            return trap_if(static_cast<uint64_t>(a) >= static_cast<uint64_t>(b), Trap::index_out_of_range);
        case Op::trap_if: return trap_if(a != 0, Trap{inst.aux});
        case Op::allocate: store_unaligned(at(result = allocate(sizeof(Node)), 8), a); break;
        case Op::allocate_array: result = new_array(b, true); break;
        case Op::call: return trap_if((result = call(b, c)) % 8 == 0, Trap::arithmetic);
        default:
            std::optional<int64_t> computed = evaluate(inst, function_[inst.a()].type, a, b, c);
            result = computed.value_or(0);
            faulted_ |= !computed && !has_any(inst.op, throws);
            return trap_if(!computed, Trap::overflow);
        }
        return std::nullopt;
    }

    Bytes load(Access access, int64_t address) {
        Bytes bytes{};
        std::memcpy(&bytes, at(address, size_of(access)), size_of(access));
        if (access == Access::i8) bytes[0] = static_cast<int8_t>(bytes[0]);
        if (access == Access::i16) bytes[0] = static_cast<int16_t>(bytes[0]);
        if (access == Access::i32) bytes[0] = static_cast<int32_t>(bytes[0]);
        return bytes;
    }

    /// Looks at its arguments, and changes the heap.
    int32_t call(int64_t number, int64_t node) {
        observe(number);
        observe_node(node, 2);
        store_unaligned(at((node != 0 ? node : nodes_[0]) + 16, 4), small());
        return small();
    }

    const Function& function_;
    std::vector<Bytes> values_;
    std::mt19937_64 random_;
    std::map<int64_t, std::vector<uint8_t>> memory_;
    int64_t next_address_ = int64_t{1} << 40;
    uint8_t nowhere_[256] = {};
    int64_t nodes_[3] = {};
    std::vector<int64_t> arguments_;
    Outcome::Kind kind_ = Outcome::returned;
    bool faulted_ = false;
    uint64_t digest_ = 0;
    uint64_t fuel_used_ = 0;
    uint64_t last_poll_ = 0;
    uint64_t longest_ = 0;
};

}  // namespace

Outcome run(const Function& function, uint64_t seed, uint64_t fuel) { return Machine(function, seed).run(fuel); }

}  // namespace kiln::opt
