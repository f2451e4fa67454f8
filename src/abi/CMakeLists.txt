kiln_layer(abi USES support)
