kiln_layer(metadata USES support)
