#include "backend/x64/instructions.hpp"

namespace kiln::backend::target {

CompiledCode compile(ir::Function& function, const Stubs& stubs, const Options& options) {
    x64::Selection selection{function, stubs, options, MachineFunction(function.arena)};
    MachineFunction& machine = selection.machine;
    if (function.may_have(ir::Op::phi)) sink_increments(function);
    selection.block_indices = build_graph(function, machine);
    x64::select_instructions(selection);
    if (options.checkpoint) options.checkpoint();
    allocate_registers(machine, options.few_registers ? x64::few_registers : x64::all_registers);
    if (options.checkpoint) options.checkpoint();
    shrink_wrap(machine, x64::callee_saved, selection.frame.has_pads);
    lay_out_blocks(machine);
    return x64::emit_code(selection);
}

}  // namespace kiln::backend::target
