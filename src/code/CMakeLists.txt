kiln_layer(code USES os)
