kiln_layer(opt USES ir)
