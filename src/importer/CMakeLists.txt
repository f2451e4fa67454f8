kiln_layer(importer USES support metadata cil types ir)
