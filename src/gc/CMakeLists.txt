kiln_layer(gc USES os)
