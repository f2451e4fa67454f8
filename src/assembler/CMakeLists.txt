kiln_layer(assembler USES abi disasm)
