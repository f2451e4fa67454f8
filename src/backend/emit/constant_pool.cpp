#include "backend/emit/constant_pool.hpp"

#include <algorithm>

namespace kiln::backend {

uint32_t ConstantPool::reserve(size_t size, size_t alignment) {
    uint32_t offset = align_up(data_.size(), alignment);
    data_.resize(arena_, static_cast<uint32_t>(offset + size));
    return offset;
}

/// Only a whole constant is shared: part of one may be part of an address, which relocating changes.
Arg ConstantPool::constant(const void* bytes, uint8_t size) {
    constexpr uint32_t searched = 32;
    const auto recent = constants_.span().last(std::min(constants_.size(), searched));
    const auto same = std::ranges::find_if(
        recent, [&](Constant each) { return each.size == size && std::memcmp(&data_[each.offset], bytes, size) == 0; });
    if (same != recent.end()) return {.kind = Arg::Kind::data, .size = size, .value = same->offset};
    const uint32_t offset = reserve(size, size);
    std::memcpy(&data_[offset], bytes, size);
    constants_.push_back(arena_, {offset, size});
    return {.kind = Arg::Kind::data, .size = size, .value = offset};
}

Arg ConstantPool::table(std::span<const Label> labels) {
    uint32_t start = reserve(labels.size() * 8, 8);
    for (uint32_t i = 0; i < labels.size(); ++i) table_entries_.push_back(arena_, {start + i * 8, labels[i]});
    return {.kind = Arg::Kind::data, .size = 8, .value = start};
}

void ConstantPool::list_relocations(const code::Block& block, uint32_t start, std::vector<Relocation>& list) const {
    using enum Relocation::Kind;
    for (uint32_t at = start; at + 8 <= start + size(); at += 8) {
        const auto word = load_unaligned<uint64_t>(block.executable + at);
        const uint64_t own_offset = word - reinterpret_cast<uint64_t>(block.executable);
        list.push_back(own_offset < block.size ? Relocation{at, own_address, own_offset} : Relocation{at, value, word});
    }
}

}  // namespace kiln::backend
