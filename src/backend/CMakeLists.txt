kiln_layer(backend PRECOMPILED ir USES ir code abi gc)

# Only the target processor's folder is built.
get_target_property(sources kiln_backend SOURCES)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    list(FILTER sources EXCLUDE REGEX "/backend/x64/")
    target_link_libraries(kiln_backend PRIVATE VIXL::VIXL)
else()
    list(FILTER sources EXCLUDE REGEX "/backend/arm64/")
endif()
set_target_properties(kiln_backend PROPERTIES SOURCES "${sources}")

if(TARGET backend_tests)
    target_link_libraries(backend_tests PRIVATE kiln_disasm $<TARGET_NAME_IF_EXISTS:VIXL::VIXL>)
endif()
