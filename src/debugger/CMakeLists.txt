kiln_layer(debugger PRECOMPILED vm USES vm)

# The JSON library is large, and nothing here is hot.
set_source_files_properties(protocol/message.cpp PROPERTIES COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)

if(KILN_BUILD_TESTS AND KILN_BUILD_COMMAND)
    add_executable(debugged_host ${PROJECT_SOURCE_DIR}/tests/debugger/host/main.cpp)
    kiln_compile_options(debugged_host)
    target_link_libraries(debugged_host PRIVATE kiln_api)
    set_target_properties(debugged_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    add_test(NAME debugger COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/debugger/debugger_test.py)
    set_tests_properties(debugger PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR} SKIP_RETURN_CODE 77)
endif()
