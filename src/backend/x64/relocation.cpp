#include "backend/relocation.hpp"

#include <algorithm>
#include <cstring>

#include "backend/x64/conventions.hpp"
#include "support/bits.hpp"
#include "types/lookup_table.hpp"

namespace kiln::backend {

namespace {

static_assert(x64::callable_register == x64::rax);
/// `mov rax, CALLABLE` and `jmp [rax]`.
constexpr uint8_t cell_thunk[] = {0x48, 0xB8, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0x20};
constexpr size_t thunk_callable = 2;

}  // namespace

std::optional<code::Block> install_relocated(std::span<const std::byte> bytes, const Relocations& relocations) {
    using enum Relocation::Kind;
    const auto thunks = static_cast<size_t>(std::ranges::count(relocations.places, through_cell, &Relocation::kind));
    const code::Block block = code::allocate(bytes.size() + thunks * sizeof cell_thunk);
    std::memcpy(block.writable, bytes.data(), bytes.size());
    const auto start = reinterpret_cast<uint64_t>(block.executable);
    size_t next_thunk = bytes.size() - unwind_data_size(relocations.frames);
    for (const auto& [offset, kind, target] : relocations.places) {
        std::byte* place = block.writable + offset;
        const uint64_t branch_end = start + offset + sizeof(uint32_t);
        switch (kind) {
        case value: store_unaligned(place, target); break;
        case own_address: store_unaligned(place, start + target); break;
        case branch: store_unaligned(place, static_cast<uint32_t>(target - branch_end)); break;
        case through_cell:
            std::memcpy(block.writable + next_thunk, cell_thunk, sizeof cell_thunk);
            store_unaligned(block.writable + next_thunk + thunk_callable, target);
            store_unaligned(place, static_cast<uint32_t>(start + next_thunk - branch_end));
            next_thunk += sizeof cell_thunk;
            break;
        case bucket: store_unaligned(place, 8 * types::LookupTable::bucket_of(reinterpret_cast<void*>(target))); break;
        }
    }
    code::publish(block, relocations.frames);
    return block;
}

}  // namespace kiln::backend
