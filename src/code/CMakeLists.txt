kiln_layer(code USES support)
