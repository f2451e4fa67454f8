kiln_layer(gc USES support)
