kiln_layer(types USES metadata)
