kiln_layer(cil USES metadata)
