kiln_layer(assembler USES abi disasm)

if(KILN_BUILD_TESTS)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    add_test(NAME compiled_c COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/assembler/compiled_c.py --count 30)
    set_tests_properties(compiled_c PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
endif()
