kiln_layer(importer USES support abi metadata cil types ir)
