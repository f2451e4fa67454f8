kiln_layer(vm USES support code metadata cil ffi types gc ir importer opt interp backend)
