find_package(zydis REQUIRED GLOBAL)
kiln_layer(disasm USES code LIBRARIES Zydis::Zydis)
if(CMAKE_CROSSCOMPILING AND NOT WIN32)  # Zydis names Zycore without a path
    target_link_directories(kiln_disasm INTERFACE $<BUILD_INTERFACE:$<TARGET_FILE_DIR:Zydis::Zydis>>)
endif()

if(TARGET VIXL::VIXL)
    target_link_libraries(kiln_disasm PRIVATE VIXL::VIXL)
endif()
