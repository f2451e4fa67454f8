kiln_layer(opt PRECOMPILED ir USES ir)
