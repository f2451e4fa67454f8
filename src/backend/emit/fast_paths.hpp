#pragma once

// The fast and slow paths of the runtime's operations, for every target. They are written in these members of the
// target's emitter, where an operand may be a register, an immediate or memory:
//
//   move(to, from)
//   jump_if(condition, a, b, label)
//   count_down(memory, amount, label)     subtracts, and jumps if the result is negative
//   acquire(memory)                       an operand that reads it with acquire order
//   load_pair(to, memory, next)           loads the first, and returns an operand that reads the word after it
//   compute_address(to, memory)
//   end_of_array(to, start, count, size, extra)    start + count * size + extra, rounded down to a word
//   extract_bits(to, memory, shift, mask)          of the address
//   entry_of(bytes, index)                an operand that reads bytes[index]; it may change the register
//   load_bucket(table, key)               replaces a `LookupTable` with the first cell of the key's bucket
//   call_service(service, site, result, first, second)

#include <cstddef>

#include "backend/emit/common_emitter.hpp"
#include "support/object_shape.hpp"
#include "types/type.hpp"

namespace kiln::backend {

/// Compares the stack pointer with the thread's limit. If the instruction has an operand, that is compared instead.
template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::emit_poll(const Operation& operation, bool after_native) {
    Arg stack = operation.args[0].is_register() ? operation.args[0] : reg(selection_.convention.stack_pointer);
    SlowPath path = slow_path(
        after_native ? &CommonEmitter::slow_poll<Service::poll_after_native> : &CommonEmitter::slow_poll<Service::poll>,
        {operation.instruction, {stack}});
    target().jump_if(ir::Condition::ult, stack, Target::Thread::limit, path.entry);
    a_.bind(path.resume);
}

template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::emit_entry_count() {
    SlowPath path = slow_path(&CommonEmitter::slow_poll<Service::poll>,
                              {&prologue_instruction, {reg(selection_.convention.stack_pointer)}});
    target().count_down(Target::Thread::cold_calls_left, selection_.options.counted_on_entry, path.entry);
    a_.bind(path.resume);
}

template <class Target, class Assembler>
template <Service service>
void CommonEmitter<Target, Assembler>::slow_poll(const SlowPath& path) {
    target().call_service(service, path.operation.instruction->site, no_arg, path.operation.args[0], no_arg);
}

template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::emit_barrier(const Operation& operation) {
    const gc::CardTable& table = stubs_.cards();
    Arg card = operation.args[0];
    SlowPath path = slow_path(&Target::slow_barrier, operation);
    target().extract_bits(card, operation.args[1], gc::CardTable::card_shift, table.card_mask);
    target().jump_if(ir::Condition::eq, target().entry_of(table.cards, card), imm(gc::CardTable::clean), path.entry);
    a_.bind(path.resume);
}

/// Takes the memory up to the object's end from the thread's buffer, and stores the type.
template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::claim(const Operation& operation, Arg limit, Label full) {
    Arg object = operation.args[0];
    Arg end = operation.args[1];
    target().jump_if(ir::Condition::ugt, end, limit, full);
    target().move(Target::Thread::allocation_next, end);
    target().move(end, imm(operation.immediate()));
    target().move(at(object.base), end);
}

template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::emit_allocate(const Operation& operation) {
    auto [object, end, size, unused] = operation.args;
    SlowPath path = slow_path(&CommonEmitter::slow_allocate, operation);
    Arg limit = target().load_pair(object, Target::Thread::allocation_next, Target::Thread::allocation_limit);
    target().compute_address(end, at(object.base, size.value));
    claim(operation, limit, path.entry);
    a_.bind(path.resume);
}

template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::emit_allocate_array(const Operation& operation) {
    auto [object, end, length, unused] = operation.args;
    const auto& shape = *reinterpret_cast<const ObjectShape*>(operation.immediate() + object_shape_offset);
    SlowPath path = slow_path(&CommonEmitter::slow_allocate, operation);
    Arg limit = target().load_pair(object, Target::Thread::allocation_next, Target::Thread::allocation_limit);
    if (length.is_register()) {
        constexpr int64_t longest = 1 << 20;  // no buffer has room for more, and the size cannot overflow
        target().jump_if(ir::Condition::ugt, length, imm(longest), path.entry);
        target().end_of_array(end, object, length, shape.element_size, shape.fixed_size + 7);
    } else {
        auto size = static_cast<int64_t>(shape.size_for(static_cast<uint32_t>(length.value)));
        target().compute_address(end, at(object.base, size));
    }
    claim(operation, limit, path.entry);
    target().move(at(object.base, object_length_offset, 4), length.sized(4));
    a_.bind(path.resume);
}

template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::slow_allocate(const SlowPath& path) {
    auto [object, type, length, unused] = path.operation.args;
    const Instruction& instruction = *path.operation.instruction;
    bool is_array = instruction.opcode == static_cast<uint16_t>(Macro::allocate_array);
    target().move(type, imm(instruction.immediate));
    target().call_service(is_array ? Service::allocate_array : Service::allocate, instruction.site, object, type,
                          is_array ? length : type);
}

/// Each load's address comes from the load before it, which orders them on every processor.
template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::emit_lookup(const Operation& operation) {
    auto [cell, key, type, unused] = operation.args;
    Label found = a_.new_label();
    Operation slow = operation;
    slow.args[3] = imm(found.index);
    SlowPath path = slow_path(&CommonEmitter::slow_lookup, slow);
    target().move(cell, at(type.base, types::Type::lookup_table_offset));
    target().load_bucket(cell, reinterpret_cast<const void*>(operation.immediate()));
    target().jump_if(ir::Condition::ne, at(cell.base, offsetof(types::LookupCell, key)), key, path.entry);
    a_.bind(found);
    target().move(cell, at(cell.base, offsetof(types::LookupCell, value)));
    a_.bind(path.resume);
}

template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::slow_lookup(const SlowPath& path) {
    auto [cell, key, type, found] = path.operation.args;
    Label missing = a_.new_label();
    target().move(cell, at(cell.base, offsetof(types::LookupCell, next)));
    target().jump_if(ir::Condition::eq, cell, imm(0), missing);
    target().jump_if(ir::Condition::ne, at(cell.base, offsetof(types::LookupCell, key)), key, path.entry);
    a_.jump(Label{static_cast<uint32_t>(found.value)});
    a_.bind(missing);
    target().call_service(Service::lookup, path.operation.instruction->site, cell, type, key);
}

template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::emit_initialize(const Operation& operation) {
    SlowPath path = slow_path(&CommonEmitter::slow_initialize, operation);
    target().jump_if(ir::Condition::eq, target().acquire(at(operation.args[0].base, 0, 1)), imm(0), path.entry);
    a_.bind(path.resume);
}

template <class Target, class Assembler>
void CommonEmitter<Target, Assembler>::slow_initialize(const SlowPath& path) {
    target().call_service(Service::initialize, path.operation.instruction->site, no_arg,
                          imm(path.operation.immediate()), no_arg);
}

}  // namespace kiln::backend
