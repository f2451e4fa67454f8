kiln_layer(vm USES support code abi metadata cil ffi types gc ir importer opt interp backend)
