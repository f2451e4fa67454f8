#include <kiln/toolkit.h>

#include <deque>
#include <kiln/disassembler.hpp>
#include <map>
#include <set>

#include "c_toolkit/arrays.hpp"
#include "support/bits.hpp"

using namespace kiln;
using c::guard;
using c::required;

namespace {

static_assert(KILN_X86_INDIRECT_JUMP == static_cast<int>(x86::Target::Kind::indirect_jump));

struct Listing : kiln_x86_listing {
    std::string whole;
    std::deque<std::string> parts;
    std::vector<kiln_x86_instruction> storage;
};

struct Targets : kiln_x86_targets {
    std::vector<x86::Target> found;
    std::vector<kiln_x86_target> storage;
};

struct Input {
    explicit Input(const kiln_x86_code& given)
        : code{c::array_of(given.bytes, given.count, "bytes"), given.address, given.is_32_bit ? 32 : 64},
          symbols(given.is_live ? std::make_unique<x86::ProcessSymbols>() : nullptr) {}

    x86::Code code;
    std::unique_ptr<x86::ProcessSymbols> symbols;
};

/// An assembled function reaches the host through veneers after its code, each `jmp [rip]` and then an address. This
/// reports the branches to a veneer as going where it leads.
std::vector<x86::Target> targets_through_veneers(const Input& input) {
    constexpr size_t jump_size = 6;
    x86::Code code = input.code;
    std::vector<x86::Target> targets = x86::find_targets(code, input.symbols.get());
    std::map<uint64_t, uint64_t> veneers;
    for (const x86::Target& one : targets) {
        const uint64_t offset = one.address - code.address;
        if (one.kind == x86::Target::Kind::indirect_jump && one.address == one.from + jump_size &&
            offset + sizeof(uint64_t) <= code.bytes.size()) {
            veneers[one.from] = load_unaligned<uint64_t>(&code.bytes[offset]);
        }
    }
    if (veneers.empty()) return targets;
    code.bytes = code.bytes.first(veneers.begin()->first - code.address);
    std::vector<x86::Target> direct = x86::find_targets(code, input.symbols.get());
    std::set<uint64_t> reached;
    for (x86::Target& one : direct) {
        const auto veneer = veneers.find(one.address);
        if (veneer == veneers.end()) continue;
        reached.insert(veneer->first);
        one.address = veneer->second;
        one.symbol = input.symbols->name({.value = one.address});
    }
    // Otherwise they were the code's own jumps, and more code may follow them.
    const auto is_covered = [&](const x86::Target& one) {
        return one.from - code.address < code.bytes.size() || reached.contains(one.from);
    };
    return std::ranges::all_of(targets, is_covered) ? direct : targets;
}

}  // namespace

bool kiln_x86_live_code(const void* function, kiln_x86_code* code, kiln_error** error) {
    return guard(error, [&] {
        const x86::Code found = x86::live_code(function);
        required(code, "code") = {found.bytes.data(), found.bytes.size(), found.address, found.bits == 32, true};
    });
}

kiln_x86_listing* kiln_x86_disassemble(const kiln_x86_code* code, uint32_t flags, kiln_error** error) {
    return guard(error, [&]() -> kiln_x86_listing* {
        if (flags >= 2 * KILN_X86_INLINE_NAMES) fail("there are no listing flags {:#x}", flags);
        const Input input(required(code, "code"));
        x86::Disassembler disassembler(input.code,
                                       {.syntax = flags & KILN_X86_ATT_SYNTAX ? x86::Syntax::att : x86::Syntax::intel,
                                        .symbols = input.symbols.get(),
                                        .inline_names = (flags & KILN_X86_INLINE_NAMES) != 0,
                                        .address_labels = (flags & KILN_X86_ADDRESS_LABELS) != 0,
                                        .show_bytes = (flags & KILN_X86_SHOW_BYTES) != 0});
        auto listing = std::make_unique<Listing>();
        const auto keep = [&](std::string_view text) { return listing->parts.emplace_back(text).c_str(); };
        for (x86::Instruction one; disassembler.next(one);) {
            listing->whole.append(one.line).push_back('\n');
            listing->storage.push_back({one.address, one.bytes.size(), keep(one.text), keep(one.comment)});
        }
        listing->text = listing->whole.c_str();
        listing->instructions = listing->storage.data();
        listing->count = listing->storage.size();
        return listing.release();
    });
}

void kiln_x86_listing_free(kiln_x86_listing* listing) { delete static_cast<Listing*>(listing); }

kiln_x86_targets* kiln_x86_find_targets(const kiln_x86_code* code, kiln_error** error) {
    return guard(error, [&]() -> kiln_x86_targets* {
        const Input input(required(code, "code"));
        auto targets = std::make_unique<Targets>();
        targets->found = input.symbols && input.code.bits == 64 ? targets_through_veneers(input)
                                                                : x86::find_targets(input.code, input.symbols.get());
        for (const x86::Target& one : targets->found)
            targets->storage.push_back({one.address, one.from, one.symbol.c_str(), static_cast<uint32_t>(one.kind)});
        targets->items = targets->storage.data();
        targets->count = targets->storage.size();
        return targets.release();
    });
}

void kiln_x86_targets_free(kiln_x86_targets* targets) { delete static_cast<Targets*>(targets); }
