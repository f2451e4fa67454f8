kiln_layer(types USES metadata cil)

if(TARGET types_tests)
    target_link_libraries(types_tests PRIVATE kiln_api)  # to find the SDK and compile the C# samples
endif()
