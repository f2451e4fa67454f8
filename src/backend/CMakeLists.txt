kiln_layer(backend USES ir code abi gc)
