// Calls, and the fast and slow paths of the runtime's services.

#include "backend/x64/emit/emitter.hpp"
#include "support/object_shape.hpp"
#include "types/type.hpp"

namespace kiln::backend::x64 {

Emitter::SlowPath Emitter::slow_path(void (Emitter::*emit)(const SlowPath&), const Operation& operation) {
    slow_paths_.push_back(arena_, {emit, operation, a_.new_label(), a_.new_label(), has_frame_});
    return slow_paths_.back();
}

void Emitter::emit_slow_paths() {
    auto begin = [&](Label label, ir::SiteId site) {
        a_.bind(label);
        if (selection_.options.source_map) source_map_.push_back(arena_, {label, site});
    };
    for (const TrapPath& path : traps_) {
        begin(path.label, path.site);
        if (!path.has_frame) {
            a_.emit(M::push, reg(rbp));
            a_.emit(M::mov, reg(rbp), reg(rsp));
        }
        a_.call(stubs_.trap(path.trap));
        record_return(path.site);
    }
    // A return address must lie inside the code.
    if (slow_paths_.empty() && !traps_.empty()) a_.emit(M::int3);
    for (const SlowPath& path : slow_paths_) {
        begin(path.entry, path.operation.instruction->site);
        has_frame_ = path.has_frame;
        (this->*path.emit)(path);
        a_.jump(path.resume);
    }
}

void Emitter::emit_trap(const Operation& operation) {
    auto trap = static_cast<ir::Trap>(operation.immediate());
    ir::SiteId site = operation.instruction->site;
    constexpr uint32_t searched = 4;
    for (uint32_t i = traps_.size(); i-- > 0 && i + searched >= traps_.size();) {
        const TrapPath& path = traps_[i];
        if (path.site == site && path.trap == trap && path.has_frame == has_frame_) {
            return a_.jump_if(operation.condition(), path.label);
        }
    }
    traps_.push_back(arena_, {a_.new_label(), site, trap, has_frame_});
    a_.jump_if(operation.condition(), traps_.back().label);
}

void Emitter::call_service(Service service, ir::SiteId site, Arg result, Arg first, Arg second) {
    if (!has_frame_) {
        a_.emit(M::push, reg(rbp));
        a_.emit(M::mov, reg(rbp), reg(rsp));
    }
    a_.emit(M::push, second);
    a_.emit(M::push, first);
    a_.call(stubs_.service(service, selection_.frame.uses_ymm));
    record_return(site);
    result.is_register() ? a_.emit(M::pop, result) : a_.emit(M::add, reg(rsp), imm(8));
    if (!has_frame_) a_.emit(M::pop, reg(rbp));
}

/// Compares the stack pointer with the thread's limit. If the instruction has an operand, that is compared instead.
void Emitter::emit_poll(const Operation& operation, bool after_native) {
    Arg stack = operation.args[0].is_register() ? operation.args[0] : reg(rsp);
    SlowPath path =
        slow_path(after_native ? &Emitter::slow_poll<Service::poll_after_native> : &Emitter::slow_poll<Service::poll>,
                  {operation.instruction, {stack}});
    a_.emit(M::cmp, stack, thread::limit);
    a_.jump_if(Cc::b, path.entry);
    a_.bind(path.resume);
}

template <Service service>
void Emitter::slow_poll(const SlowPath& path) {
    call_service(service, path.operation.instruction->site, {}, path.operation.args[0], reg(rax));
}

void Emitter::emit_barrier(const Operation& operation) {
    const gc::CardTable& table = stubs_.cards();
    Arg card = operation.args[0];
    SlowPath path = slow_path(&Emitter::slow_barrier, operation);
    a_.emit(M::lea, card, operation.args[1]);
    a_.emit(M::shr, card, imm(gc::CardTable::card_shift));
    a_.emit(M::and_, card.sized(4), imm(table.card_mask));
    a_.emit(M::add, card, a_.constant(reinterpret_cast<uint64_t>(table.cards)));
    a_.emit(M::cmp, at(card.base, 0, 1), imm(gc::CardTable::clean));
    a_.jump_if(Cc::e, path.entry);
    a_.bind(path.resume);
}

void Emitter::slow_barrier(const SlowPath& path) {
    a_.emit(M::push, path.operation.args[0]);
    a_.call(stubs_.dirty_card());
}

void Emitter::emit_allocate(const Operation& operation) {
    auto [object, end, size, unused] = operation.args;
    SlowPath path = slow_path(&Emitter::slow_allocate, operation);
    a_.emit(M::mov, object, thread::allocation_next);
    a_.emit(M::lea, end, at(object.base, size.value));
    a_.emit(M::cmp, end, thread::allocation_limit);
    a_.jump_if(Cc::a, path.entry);
    a_.emit(M::mov, thread::allocation_next, end);
    a_.emit(M::mov, end, imm(operation.immediate()));
    a_.emit(M::mov, at(object.base), end);
    a_.bind(path.resume);
}

void Emitter::emit_allocate_array(const Operation& operation) {
    auto [object, end, length, unused] = operation.args;
    const auto& shape = *reinterpret_cast<const ObjectShape*>(operation.immediate() + object_shape_offset);
    SlowPath path = slow_path(&Emitter::slow_allocate, operation);
    a_.emit(M::mov, object, thread::allocation_next);
    if (length.is_register()) {
        constexpr int64_t longest = 1 << 20;  // no buffer has room for more, and the size cannot overflow
        a_.emit(M::cmp, length, imm(longest));
        a_.jump_if(Cc::a, path.entry);
        Arg sum = indexed(object.base, length.base, static_cast<uint8_t>(shape.element_size), shape.fixed_size + 7);
        if (shape.element_size > 8 || !std::has_single_bit(shape.element_size)) {
            a_.emit(M::imul, end, length, imm(shape.element_size));
            sum = indexed(object.base, end.base, 1, sum.value);
        }
        a_.emit(M::lea, end, sum);
        a_.emit(M::and_, end, imm(-8));
    } else {
        a_.emit(M::lea, end,
                at(object.base, static_cast<int64_t>(shape.size_for(static_cast<uint32_t>(length.value)))));
    }
    a_.emit(M::cmp, end, thread::allocation_limit);
    a_.jump_if(Cc::a, path.entry);
    a_.emit(M::mov, thread::allocation_next, end);
    a_.emit(M::mov, end, imm(operation.immediate()));
    a_.emit(M::mov, at(object.base), end);
    a_.emit(M::mov, at(object.base, object_length_offset, 4), length.sized(4));
    a_.bind(path.resume);
}

void Emitter::slow_allocate(const SlowPath& path) {
    auto [object, type, length, unused] = path.operation.args;
    const Instruction& instruction = *path.operation.instruction;
    bool is_array = instruction.opcode == static_cast<uint16_t>(Macro::allocate_array);
    a_.emit(M::mov, type, imm(instruction.immediate));
    call_service(is_array ? Service::allocate_array : Service::allocate, instruction.site, object, type,
                 is_array ? length : type);
}

void Emitter::emit_lookup(const Operation& operation) {
    auto [cell, key, type, unused] = operation.args;
    Label found = a_.new_label();
    Operation slow = operation;
    slow.args[3] = imm(found.index);
    SlowPath path = slow_path(&Emitter::slow_lookup, slow);
    a_.emit(M::mov, cell, at(type.base, types::Type::lookup_table_offset));
    a_.emit(M::mov, cell, at(cell.base, operation.immediate() * 8));
    a_.emit(M::cmp, at(cell.base, offsetof(types::LookupCell, key)), key);
    a_.jump_if(Cc::ne, path.entry);
    a_.bind(found);
    a_.emit(M::mov, cell, at(cell.base, offsetof(types::LookupCell, value)));
    a_.bind(path.resume);
}

void Emitter::slow_lookup(const SlowPath& path) {
    auto [cell, key, type, found] = path.operation.args;
    Label missing = a_.new_label();
    a_.emit(M::mov, cell, at(cell.base, offsetof(types::LookupCell, next)));
    a_.emit(M::test, cell, cell);
    a_.jump_if(Cc::e, missing);
    a_.emit(M::cmp, at(cell.base, offsetof(types::LookupCell, key)), key);
    a_.jump_if(Cc::ne, path.entry);
    a_.jump(Label{static_cast<uint32_t>(found.value)});
    a_.bind(missing);
    call_service(Service::lookup, path.operation.instruction->site, cell, type, key);
}

void Emitter::emit_initialize(const Operation& operation) {
    SlowPath path = slow_path(&Emitter::slow_initialize, operation);
    a_.emit(M::cmp, at(operation.args[0].base, 0, 1), imm(0));
    a_.jump_if(Cc::e, path.entry);
    a_.bind(path.resume);
}

void Emitter::slow_initialize(const SlowPath& path) {
    call_service(Service::initialize, path.operation.instruction->site, {}, a_.constant(path.operation.immediate()),
                 reg(rax));
}

void Emitter::emit_stack_allocate(const Operation& operation) {
    auto [bottom, count, size, unused] = operation.args;
    // A size that wraps round gives 0, which is below every limit.
    a_.emit(M::mov, bottom, reg(rsp));
    a_.emit(M::sub, bottom, size);
    a_.emit(M::sbb, count, count);
    a_.emit(M::andn, bottom, count, bottom);
    a_.emit(M::and_, bottom, imm(-16));
    emit_poll({operation.instruction, {bottom}});
    a_.emit(M::mov, count, reg(rsp));
    a_.emit(M::mov, reg(rsp), bottom);
    if (frame_.stack_pointer_offset != 0) a_.emit(M::mov, at(rbp, frame_.stack_pointer_offset), bottom);
    if (operation.immediate() != 0) {
        Label done = a_.new_label();
        a_.emit(M::sub, count, bottom);
        a_.jump_if(Cc::e, done);
        a_.emit(M::vxorps, reg(scratch_vector), reg(scratch_vector), reg(scratch_vector));
        Label top = a_.here();
        a_.emit(M::vmovups, indexed(bottom.base, count.base, 1, frame_.outgoing_bytes - 16, 16), reg(scratch_vector));
        a_.emit(M::sub, count, imm(16));
        a_.jump_if(Cc::ne, top);
        a_.bind(done);
    }
    if (frame_.outgoing_bytes != 0) a_.emit(M::add, bottom, imm(frame_.outgoing_bytes));
}

void Emitter::emit_call(Macro macro, const Operation& operation) {
    const auto* code = reinterpret_cast<const void*>(operation.immediate());
    if (macro == Macro::tail_call) {
        emit_epilogue();
        return code != nullptr ? a_.jump(code) : a_.emit(M::jmp, at(callable_register));
    }
    clear_upper_halves();
    if (macro == Macro::call_self) {
        a_.call(labels_[0]);
    } else {
        code != nullptr ? a_.call(code) : a_.emit(M::call, at(callable_register));
    }
    record_return(operation.instruction->site);
}

void Emitter::emit_foreign_call(Macro macro, const Operation& operation) {
    clear_upper_halves();
    if (macro == Macro::call_leaf) return a_.emit(M::call, reg(r11));
    a_.emit(M::mov, thread::exit_frame, reg(rbp));
    a_.emit(M::mov, thread::exit_stack, reg(rsp));
    if (macro == Macro::call_runtime) {
        a_.emit(M::mov, reg(rdi), reg(thread_register));
    } else {
        a_.emit(M::mov, reg(rax, 4), imm(operation.instruction->condition));
        a_.emit(M::mov, thread::stopped_stack, reg(rsp));
    }
    a_.emit(M::call, reg(r11));
    record_return(operation.instruction->site);
    if (macro == Macro::call_native) {
        a_.emit(M::mov, thread::stopped_stack, imm(0));
        emit_poll({operation.instruction}, true);
    }
    a_.emit(M::cmp, thread::pending, imm(0));
    a_.jump_if(Cc::ne, stubs_.unwind());
}

}  // namespace kiln::backend::x64
