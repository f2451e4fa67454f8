kiln_layer(types PRECOMPILED types USES metadata cil)

if(TARGET types_tests)
    target_link_libraries(types_tests PRIVATE kiln_api fuzz_exercise)  # kiln_api finds the SDK and compiles C#
endif()
