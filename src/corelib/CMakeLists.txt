kiln_layer(corelib USES support metadata cil types gc vm)
