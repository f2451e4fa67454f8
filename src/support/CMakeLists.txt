kiln_layer(support LIBRARIES fmt::fmt)
