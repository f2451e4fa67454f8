kiln_layer(bench USES assembler)
