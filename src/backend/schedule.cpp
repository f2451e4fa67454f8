#include "backend/machine.hpp"

namespace kiln::backend {

namespace {

bool is_increment(const ir::Function& function, const ir::Inst& inst) {
    return inst.op == ir::Op::add && ir::is_integer(inst.type) && function[inst.a()].op == ir::Op::phi &&
           function.is_constant(inst.b());
}

}  // namespace

void sink_increments(ir::Function& function) {
    constexpr size_t most_delayed = 4;
    for (ir::Block& block : function.blocks) {
        ir::Value delayed[most_delayed];
        size_t count = 0;
        uint32_t kept = 0;
        for (ir::Value value : block.insts) {
            ir::Inst& inst = function[value];
            if (count < most_delayed && is_increment(function, inst)) {
                delayed[count++] = value;
                continue;
            }
            for (size_t i = count; i-- > 0;) {
                bool is_due = ir::has_any(inst.op, ir::terminator) || ir::is_call(inst.op);
                for (ir::Value operand : function.operands(inst)) is_due |= operand == delayed[i];
                if (!is_due) continue;
                block.insts[kept++] = delayed[i];
                delayed[i] = delayed[--count];
            }
            block.insts[kept++] = value;
        }
    }
}

}  // namespace kiln::backend
