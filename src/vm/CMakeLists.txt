if(TARGET kiln_disasm)
    set(x86_only disasm)
endif()
kiln_layer(vm PRECOMPILED vm USES support code abi metadata ${x86_only} cil ffi types gc ir importer opt interp backend)
