#include "ir/function.hpp"

#include <algorithm>
#include <array>

namespace kiln::ir {

namespace {

constexpr size_t access_count = static_cast<size_t>(Access::v256) + 1;

constexpr auto scalar_leaves = [] {
    std::array<Leaf, access_count> leaves{};
    for (size_t i = 0; i < access_count; ++i) leaves[i] = {0, static_cast<Access>(i)};
    return leaves;
}();

constexpr auto scalar_layouts = [] {
    std::array<Layout, access_count> layouts{};
    for (size_t i = 0; i < access_count; ++i) {
        Access access = scalar_leaves[i].access;
        layouts[i] = {size_of(access), std::min(size_of(access), 16U), access == Access::ref, {&scalar_leaves[i], 1}};
    }
    return layouts;
}();

}  // namespace

const Layout* layout_of(Access access) { return &scalar_layouts[static_cast<size_t>(access)]; }

Function::Function(Arena& memory) : arena(memory) {
    insts.reserve(arena, 128);
    insts.push_back(arena, {});
    sites.reserve(arena, 64);
    sites.push_back(arena, {});
    lists.reserve(arena, 32);
    blocks.reserve(arena, 8);
    constants_.resize(arena, 32);
    add_block();
}

void Function::set_operands(Inst& inst, std::span<const Value> values) {
    inst.operands[0] = lists.size();
    inst.operands[1] = static_cast<Value>(values.size());
    for (Value value : values) lists.push_back(arena, value);
}

BlockId Function::add_block() {
    Block block;
    block.insts.reserve(arena, 8);
    block.predecessors.reserve(arena, 2);
    block.successors.reserve(arena, 2);
    blocks.push_back(arena, block);
    return blocks.size() - 1;
}

void Function::add_edge(BlockId from, BlockId to) {
    blocks[from].successors.push_back(arena, to);
    blocks[to].predecessors.push_back(arena, from);
}

Value Function::add_slot(const Layout* layout, bool exposed) {
    Value address = add({.op = Op::slot, .type = Type::i64, .imm = slots.size()});
    slots.push_back(arena, {layout, exposed, address});
    return address;
}

Value& Function::find_constant(Type type, int64_t bits, Symbol symbol) {
    uint32_t mask = constants_.size() - 1;
    for (auto i = static_cast<uint32_t>(hash_mix(0, static_cast<uint64_t>(bits)));; ++i) {
        Value& entry = constants_[i & mask];
        const Inst& known = insts[entry];
        if (entry == no_value || (known.imm == bits && known.type == type && Symbol{known.aux} == symbol)) return entry;
    }
}

Value Function::constant(Type type, int64_t bits, Symbol symbol) {
    if (type == Type::i32) bits = static_cast<int32_t>(bits);
    if (type == Type::f32) bits = static_cast<uint32_t>(bits);
    if (bits == 0) symbol = Symbol::none;
    Value& entry = find_constant(type, bits, symbol);
    if (entry != no_value) return entry;
    Value value = entry = add({.op = Op::constant, .type = type, .aux = static_cast<uint8_t>(symbol), .imm = bits});
    if (++constant_count_ * 2 > constants_.size()) {
        std::span<Value> old = constants_.span();
        constants_ = {};
        constants_.resize(arena, static_cast<uint32_t>(old.size()) * 4);
        for (Value known : old) {
            if (known != no_value) find_constant(insts[known].type, insts[known].imm, Symbol{insts[known].aux}) = known;
        }
    }
    return value;
}

Value Function::address(const void* pointer, Symbol symbol) {
    const auto bits = reinterpret_cast<int64_t>(pointer);
    addresses.add(bits);
    if (symbol == Symbol::static_data) addresses.add_origin(arena, {bits, bits});
    return constant(Type::i64, bits, symbol);
}

Value Function::vector_constant(Type type, const void* bytes) {
    size_t size = size_of(access_of(type));
    for (size_t at = 0; at < size; at += sizeof(int64_t)) {
        if (addresses.may_include(load_unaligned<int64_t>(static_cast<const std::byte*>(bytes) + at)))
            addresses.note_examined();
    }
    for (Value known : vector_constants_) {
        const auto* known_bytes = reinterpret_cast<const void*>(insts[known].imm);
        if (insts[known].type == type && std::memcmp(known_bytes, bytes, size) == 0) return known;
    }
    void* copy = std::memcpy(arena.allocate_zeroed(size_of(Access::v256)), bytes, size);
    vector_constants_.push_back(arena,
                                add({.op = Op::vector_constant, .type = type, .imm = reinterpret_cast<int64_t>(copy)}));
    return vector_constants_.back();
}

Value Function::thread() {
    if (thread_ == no_value) thread_ = add({.op = Op::thread, .type = Type::i64});
    return thread_;
}

}  // namespace kiln::ir
