kiln_layer(corelib PRECOMPILED vm USES support metadata cil types gc vm)

if(TARGET corelib_tests)
    target_link_libraries(corelib_tests PRIVATE kiln_api)  # it finds the framework
endif()
