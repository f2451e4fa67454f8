kiln_layer(c_bridge USES c_runtime inspect)
