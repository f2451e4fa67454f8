#include "vm/calls/late_bound.hpp"

#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

namespace {

struct LateInstruction {
    Method* source;
    cil::Op op;
    cil::OperandKind operand;
    cil::Token token;
};

}  // namespace

void generate_late_bound(StubBuilder& il) {
    const auto& [source, op, operand, token] = *static_cast<const LateInstruction*>(stub_target(il.method));
    types::Assembly& assembly = *source->assembly();
    il.load_arguments();
    if (operand == cil::OperandKind::method) {
        Method* method = assembly.resolve_method(token, source->context());
        il.emit(op, method);
        if (op == cil::Op::newobj && method->owner()->is_value_type()) il.emit(cil::Op::box, method->owner());
    } else if (operand == cil::OperandKind::field) {
        il.emit(op, assembly.resolve_field(token, source->context()));
    } else {
        il.emit(op, assembly.resolve_type(token, source->context()));
    }
    il.emit(cil::Op::ret);
}

Method* make_late_bound(Runtime& runtime, Method* source, const cil::Instruction& instruction,
                        const types::Signature& signature) {
    const LateInstruction late{source, instruction.general, instruction.info().operand, instruction.token()};
    return runtime.loader().synthesize(source->owner(), source->name(), signature, stub_kind::late_bound,
                                       owner_of(source).keep(late));
}

}  // namespace kiln::vm
