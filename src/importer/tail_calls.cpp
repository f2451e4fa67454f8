// Tail calls. One becomes a jump if its arguments fit in the function's incoming argument area; any other goes through
// a runtime helper.

#include "importer/tail_calls.hpp"

#include <algorithm>

#include "abi/scalar_placer.hpp"
#include "importer/tail_call_site.hpp"

namespace kiln::importer {

namespace {

using Incoming = CallerMemory::Struct;

/// Whether the stack arguments of `callee` are certain to fit in the function's incoming argument area.
bool can_jump_to(const ir::Signature& own, const ir::Signature& callee) {
    auto words_on_stack = [](const ir::Signature& signature) {
        abi::ScalarPlacer placer(abi::managed_abi);
        for (ir::Type type : signature.parameters)
            placer.next(ir::is_float(type) ? abi::Bank::floating : abi::Bank::integer);
        return placer.stack_bytes();
    };
    return words_on_stack(callee) <= words_on_stack(own);
}

/// Moves each struct argument into the memory of a struct that the function received, which outlives its frame. If some
/// struct has no such place, emits nothing and returns false.
bool move_to_caller(Emitter& e, std::span<Value> operands, std::span<StructArgument> structs) {
    std::span<const Incoming> incoming = e.caller_memory.structs.span();
    std::span<const Incoming*> homes = e.arena().array<const Incoming*>(structs.size());
    auto place_where = [&](auto suits) {
        for (size_t i = 0; i < structs.size(); ++i) {
            for (const Incoming& home : incoming) {
                bool is_free = homes[i] == nullptr && std::find(homes.begin(), homes.end(), &home) == homes.end();
                if (is_free && suits(home, structs[i].item)) homes[i] = &home;
            }
        }
    };
    auto is_there = [](const Incoming& home, const Item& item) { return home.address == item.value; };
    place_where(is_there);
    place_where([](const Incoming& home, const Item& item) { return home.size == item.type->size(); });
    place_where([](const Incoming& home, const Item& item) { return home.size > item.type->size(); });
    if (std::find(homes.begin(), homes.end(), nullptr) != homes.end()) return false;

    // Copy first: a source may still occupy another argument's destination.
    for (size_t i = 0; i < structs.size(); ++i) {
        if (!is_there(*homes[i], structs[i].item)) e.own(structs[i].item);
    }
    for (size_t i = 0; i < structs.size(); ++i) {
        const Item& item = structs[i].item;
        Value address = operands[structs[i].operand] = e.load(Access::i64, homes[i]->holder);
        if (!is_there(*homes[i], item)) e.copy(address, item.value, layout_of(item.type));
    }
    return true;
}

void call_through_runtime(Emitter& e, const ir::Signature& signature, std::span<Value> operands,
                          std::span<StructArgument> structs, Value* results) {
    constexpr uint32_t max_block_size = 1 << 30;
    auto room_for = [](size_t size) { return align_up(static_cast<uint32_t>(size), 16); };
    uint32_t size = room_for(8 * operands.size());
    std::span<uint32_t> offsets = e.arena().array<uint32_t>(structs.size());
    std::span<uint32_t> words = e.arena().array<uint32_t>(structs.size());
    for (size_t i = 0; i < structs.size(); ++i) {
        offsets[i] = size;
        words[i] = structs[i].operand - 1;
        size += room_for(structs[i].item.type->size());
        if (size > max_block_size) e.invalid("the arguments of a tail call take more than 1 GiB");
    }
    Value block = e.temporary_bytes(size);
    for (size_t i = 0; i < structs.size(); ++i) {
        Value address = operands[structs[i].operand] = e.offset(block, offsets[i]);
        e.copy(address, structs[i].item.value, layout_of(structs[i].item.type));
    }
    for (size_t i = 1; i < operands.size(); ++i) {
        e.store(ir::access_of(e.type_of(operands[i])), block, static_cast<int64_t>(8 * (i - 1)), operands[i]);
    }
    Value returned = e.temporary_bytes(8 * ir::max_results);
    types::Owner& memory = owner_of(e.request.method);
    const TailCallSite* site = memory.keep(TailCallSite{
        {memory.copy(signature.parameters), memory.copy(signature.results)}, size, memory.copy<uint32_t>(words)});
    e.call_helper(Helper::tail_call, {operands[0], e.address(site, ir::Symbol::none), block, returned});
    for (size_t i = 0; i < signature.results.size(); ++i) {
        results[i] = e.load(ir::access_of(signature.results[i]), returned, static_cast<int64_t>(8 * i));
    }
}

}  // namespace

void emit_tail_call(Emitter& e, const ir::Signature& signature, std::span<Value> operands,
                    std::span<StructArgument> structs) {
    Value results[ir::max_results] = {};
    if ((!e.optimizing() || can_jump_to(e.function.signature, signature)) && move_to_caller(e, operands, structs)) {
        Value call = e.call(Op::call, &signature, operands, results);
        e.function[call].is_tail = true;
    } else {
        call_through_runtime(e, signature, operands, structs, results);
    }
    e.ret({results, signature.results.size()});
    e.suspend();
}

}  // namespace kiln::importer
