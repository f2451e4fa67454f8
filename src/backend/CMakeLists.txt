kiln_layer(backend PRECOMPILED ir USES ir code abi gc)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    set_target_properties(kiln_backend PROPERTIES SOURCES "no_target.cpp;registers.cpp")
else()
    set_source_files_properties(no_target.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

if(TARGET backend_tests)
    target_link_libraries(backend_tests PRIVATE kiln_disasm)
endif()
