# Tests of the whole tree. Those of one layer are found by kiln_layer.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME layers COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/check_layers.py ${KILN_LAYERS})

# Each of these cross-builds tests/arm and runs it under qemu, which no sanitizer of the host would see into.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    foreach(architecture arm64 armhf armel)
        add_test(NAME on_${architecture} COMMAND ${PROJECT_SOURCE_DIR}/scripts/test_arm.sh ${architecture})
        set_tests_properties(on_${architecture} PROPERTIES TIMEOUT 2400)
    endforeach()
endif()

add_subdirectory(fuzz)
kiln_test_program(inspect fuzz_exercise)
add_dependencies(inspect_tests kiln)
