#include "backend/target.hpp"

namespace kiln::backend {

CompiledCode compile_function(ir::Function& function, const Stubs& stubs, const Options& options) {
    const Convention& convention = target::convention();
    Selection selection{function, stubs, options, convention, MachineFunction(function.arena)};
    MachineFunction& machine = selection.machine;
    if (function.may_have(ir::Op::phi)) sink_increments(function);
    selection.block_indices = build_graph(function, machine);
    target::select_instructions(selection);
    if (options.checkpoint) options.checkpoint();
    allocate_registers(machine, options.few_registers ? convention.few_registers : convention.registers);
    if (options.checkpoint) options.checkpoint();
    shrink_wrap(machine, convention.registers.callee_saved, selection.frame.has_pads);
    lay_out_blocks(machine);
    return target::emit_code(selection);
}

}  // namespace kiln::backend
