kiln_layer(c_toolkit USES c_base bench)
