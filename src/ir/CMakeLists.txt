kiln_layer(ir USES os)
