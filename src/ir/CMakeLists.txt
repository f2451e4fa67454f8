kiln_layer(ir USES support)
