kiln_layer(c_runtime USES api c_base)
