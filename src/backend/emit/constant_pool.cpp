#include "backend/emit/constant_pool.hpp"

#include <algorithm>

namespace kiln::backend {

uint32_t ConstantPool::reserve(size_t size, size_t alignment) {
    uint32_t offset = align_up(data_.size(), alignment);
    data_.resize(arena_, static_cast<uint32_t>(offset + size));
    return offset;
}

Arg ConstantPool::constant(const void* bytes, uint8_t size) {
    constexpr uint32_t searched = 256;  // bytes, from the end
    uint32_t offset = align_up(data_.size() > searched ? data_.size() - searched : 0, size);
    if (!table_entries_.empty()) offset = std::max(offset, align_up(table_entries_.back().offset + 8, size));
    while (offset + size <= data_.size() && std::memcmp(&data_[offset], bytes, size) != 0) offset += size;
    if (offset + size > data_.size()) {
        offset = reserve(size, size);
        std::memcpy(&data_[offset], bytes, size);
    }
    return {.kind = Arg::Kind::data, .size = size, .value = offset};
}

Arg ConstantPool::table(std::span<const Label> labels) {
    uint32_t start = reserve(labels.size() * 8, 8);
    for (uint32_t i = 0; i < labels.size(); ++i) table_entries_.push_back(arena_, {start + i * 8, labels[i]});
    return {.kind = Arg::Kind::data, .size = 8, .value = start};
}

}  // namespace kiln::backend
