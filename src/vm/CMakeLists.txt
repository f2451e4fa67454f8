kiln_layer(vm PRECOMPILED vm USES support code abi metadata disasm cil ffi types gc ir importer opt interp backend)
