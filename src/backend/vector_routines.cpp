#include "backend/vector_routines.hpp"

#include "ir/builder.hpp"

namespace kiln::backend {

namespace {

/// A leaf that does not use the thread follows the C convention.
code::Block compile_routine(const ir::VectorOperation& operation, const Stubs& stubs) {
    using ir::Type;
    static constexpr Type pointers[] = {Type::i64, Type::i64, Type::i64, Type::i64};
    Arena arena;
    ir::Function function(arena);
    function.signature.parameters = pointers;
    ir::Builder build(function);
    ir::Value addresses[std::size(pointers)];
    for (int64_t i = 0; i < std::ssize(pointers); ++i) {
        addresses[i] = build.append({.op = ir::Op::param, .type = Type::i64, .imm = i});
    }
    ir::Value operands[ir::VectorOperation::max_operands];
    size_t count = 0;
    for (; count < std::size(operands) && operation.operands[count] != Type::none; ++count) {
        operands[count] = build.load(ir::access_of(operation.operands[count]), addresses[count + 1]);
    }
    ir::Inst inst{.op = ir::Op::vector, .type = operation.result, .aux = operation.immediate, .imm = operation.op};
    function.set_operands(inst, {operands, count});
    build.store(ir::access_of(operation.result), addresses[0], 0, build.append(inst));
    build.ret({});
    return compile_function(function, stubs, {}).block;
}

}  // namespace

ir::VectorRoutine VectorRoutines::find(const ir::VectorOperation& operation, const Stubs& stubs) {
    std::lock_guard lock(mutex_);
    code::OwnedBlock& routine = routines_[operation];
    if (routine.entry() == nullptr) routine = code::OwnedBlock(compile_routine(operation, stubs));
    return reinterpret_cast<ir::VectorRoutine>(routine.entry());
}

}  // namespace kiln::backend
