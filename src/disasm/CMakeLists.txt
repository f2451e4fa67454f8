find_package(zydis REQUIRED GLOBAL)
kiln_layer(disasm USES code LIBRARIES Zydis::Zydis)

if(TARGET VIXL::VIXL)
    target_link_libraries(kiln_disasm PRIVATE VIXL::VIXL)
endif()
