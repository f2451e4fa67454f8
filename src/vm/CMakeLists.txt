kiln_existing_layers(x86_only disasm)
kiln_layer(vm USES support code abi metadata ${x86_only} cil ffi types gc ir importer opt interp backend)
