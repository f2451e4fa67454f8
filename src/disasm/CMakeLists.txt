find_package(zydis REQUIRED GLOBAL)
kiln_layer(disasm USES code LIBRARIES Zydis::Zydis)
