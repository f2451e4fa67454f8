#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "backend/emit/arg.hpp"
#include "backend/relocation.hpp"
#include "support/bits.hpp"

namespace kiln::backend {

/// The constants and jump tables that follow a function's code.
class ConstantPool {
public:
    explicit ConstantPool(Arena& arena) : arena_(arena) {}

    /// Aligned to its size.
    Arg constant(const void* bytes, uint8_t size);
    /// The addresses of the labels, a word each.
    Arg table(std::span<const Label> labels);

    uint32_t size() const { return data_.size(); }
    uint32_t start_after(uint32_t code_size) const {
        return data_.empty() ? code_size : align_up(code_size, data_.size() >= 32 ? 32 : 16);
    }

    /// `address_of` gives the final address of a label.
    template <class AddressOf>
    void write(std::byte* to, AddressOf address_of) const {
        if (!data_.empty()) std::memcpy(to, data_.data(), data_.size());
        for (auto [offset, label] : table_entries_) store_unaligned(to + offset, address_of(label));
    }

    /// Adds each word of the data, which `block` has at `start`.
    void list_relocations(const code::Block& block, uint32_t start, std::vector<Relocation>& list) const;

private:
    struct Constant {
        uint32_t offset;
        uint8_t size;
    };

    struct TableEntry {
        uint32_t offset;
        Label label;
    };

    uint32_t reserve(size_t size, size_t alignment);

    Arena& arena_;
    ArenaVector<std::byte> data_;
    ArenaVector<Constant> constants_;
    ArenaVector<TableEntry> table_entries_;
};

}  // namespace kiln::backend
