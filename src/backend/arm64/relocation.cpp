#include "backend/relocation.hpp"

#include <algorithm>
#include <cstring>

#include "backend/arm64/encode/encoder.hpp"
#include "support/bits.hpp"
#include "types/lookup_table.hpp"

namespace kiln::backend {

namespace {

static_assert(arm64::callable_register == arm64::x9 && arm64::scratch == arm64::x16);

struct CellThunk {
    /// `ldr x9, callable`, `ldr x16, [x9]`, `br x16` and `udf`.
    uint32_t words[4] = {0x58000089, 0xF9400130, 0xD61F0200, 0};
    uint64_t callable;
};

void replace_field(std::byte* instruction, uint32_t mask, uint32_t bits) {
    store_unaligned(instruction, (load_unaligned<uint32_t>(instruction) & ~mask) | bits);
}

}  // namespace

std::optional<code::Block> install_relocated(std::span<const std::byte> bytes, const Relocations& relocations) {
    using enum Relocation::Kind;
    using Fields = arm64::a64::Assembler;
    const auto thunks = static_cast<size_t>(std::ranges::count(relocations.places, through_cell, &Relocation::kind));
    size_t next_thunk = align_up(bytes.size(), alignof(CellThunk));
    const code::Block block = code::allocate(thunks == 0 ? bytes.size() : next_thunk + thunks * sizeof(CellThunk));
    std::memcpy(block.writable, bytes.data(), bytes.size());
    const auto start = reinterpret_cast<uint64_t>(block.executable);
    bool is_in_reach = true;
    const auto aim = [&](uint32_t offset, uint64_t target) {
        const int64_t words = static_cast<int64_t>(target - (start + offset)) / 4;
        is_in_reach = is_in_reach && vixl::IsInt26(words);
        if (is_in_reach)
            replace_field(block.writable + offset, arm64::a64::ImmUncondBranch_mask, Fields::ImmUncondBranch(words));
    };
    for (const auto& [offset, kind, target] : relocations.places) {
        std::byte* place = block.writable + offset;
        switch (kind) {
        case value: store_unaligned(place, target); break;
        case own_address: store_unaligned(place, start + target); break;
        case branch: aim(offset, target); break;
        case through_cell:
            store_unaligned(block.writable + next_thunk, CellThunk{.callable = target});
            aim(offset, start + next_thunk);
            next_thunk += sizeof(CellThunk);
            break;
        case bucket:
            replace_field(place, arm64::a64::ImmLSUnsigned_mask,
                          Fields::ImmLSUnsigned(types::LookupTable::bucket_of(reinterpret_cast<void*>(target))));
            break;
        }
    }
    if (!is_in_reach) {
        code::release(block);
        return std::nullopt;
    }
    code::publish(block);
    return block;
}

}  // namespace kiln::backend
