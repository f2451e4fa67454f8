#include <utility>

#include "backend/x64/select/selector.hpp"
#include "ir/x86/mapping.hpp"

namespace kiln::backend::x64 {

using VectorForm = ir::x86::Form;
using I = ir::x86::Instruction;

bool Selector::is_vector_test(Value value) const {
    return at(value).op == Op::vector && info(ir::x86::select(at(value)).instruction).form == VectorForm::test;
}

Cc Selector::test_vectors(Value test) {
    constexpr Cc conditions[] = {Cc::e, Cc::b, Cc::a};
    std::span<const Value> operands = function_.operands(test);
    auto [op, kind] = ir::x86::select(at(test));
    emit(mnemonic_of(op), {use(operands[0]), use_or_home(operands[1])});
    return conditions[kind];
}

void Selector::select_vector(const Inst& inst) {
    auto [op, control] = ir::x86::select(inst);
    M mnemonic = mnemonic_of(op);
    std::span<const Value> operands = function_.operands(current_);
    Value a = operands[0];
    Value b = operands.size() > 1 ? operands[1] : ir::no_value;
    Part byte = immediate(control);
    switch (info(op).form) {
    case VectorForm::unary:
        if (op == I::movaps) return void(emit(mnemonic, {result().sized(16), use(a)}));
        return void(emit(mnemonic, {result(), source(a)}));
    case VectorForm::unary_immediate: return void(emit(mnemonic, {result(), source(a), byte}));
    case VectorForm::commutative:
        if ((is_memory(a) || at(a).op == Op::vector_constant) && !is_memory(b)) std::swap(a, b);
        [[fallthrough]];
    case VectorForm::binary:
    case VectorForm::integers: return void(emit(mnemonic, {result(), use(a), source(b)}));
    case VectorForm::binary_immediate: return void(emit(mnemonic, {result(), use(a), source(b), byte}));
    case VectorForm::insert_lane:
        // From memory it takes one float, whichever lane the immediate names.
        return void(emit(mnemonic, {result(), use(a), type_of(b) == Type::f32 ? source(b) : use(b), byte}));
    case VectorForm::shift:
    case VectorForm::byte_shift: return void(emit(mnemonic, {result(), use(a), b != ir::no_value ? source(b) : byte}));
    case VectorForm::blend: return void(emit(mnemonic, {result(), use(a), source(b), use(operands[2])}));
    case VectorForm::multiply_add: return select_multiply_add(op, a, b, operands[2]);
    case VectorForm::extract: return void(emit(mnemonic, {result(), use(a), byte}));
    case VectorForm::test: return void(emit_on(test_vectors(current_), Idiom::set, {result()}));
    case VectorForm::sign_bits:
    case VectorForm::to_integer: return void(emit(mnemonic, {result(), use(a)}));
    case VectorForm::transfer:
        if (!ir::is_vector(inst.type) || !is_memory(a)) return void(emit(mnemonic, {result(), use(a)}));
        return void(emit(op == I::movd ? M::vmovss : M::vmovsd, {result(), source(a)}));
    case VectorForm::checksum:
        return void(emit(mnemonic, {result(Role::tied_def), tied_source(a), use(b).sized(control)}));
    case VectorForm::none: emit(Idiom::widen, {result(), use(a)}).reuses_source = true;
    }
}

void Selector::select_multiply_add(I op, Value a, Value b, Value c) {
    if (op != I::fmadd213ps && op != I::fmadd213pd) {
        emit(mnemonic_of(op), {result(Role::tied_def), tied_source(a), use(b), source(c)});
        return;
    }
    I into_addend = op == I::fmadd213ps ? I::fmadd231ps : I::fmadd231pd;
    emit_fma(mnemonic_of(into_addend), mnemonic_of(op), a, b, c);
}

}  // namespace kiln::backend::x64
