cmake_minimum_required(VERSION 3.25)
project(kiln VERSION 0.1.0 LANGUAGES CXX)

option(KILN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KILN_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Layers.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

if(KILN_BUILD_TESTS)
    enable_testing()
    find_package(GTest REQUIRED)
endif()

# Lowest first: a layer may use only those before it.
set(KILN_LAYERS
    support
    code abi metadata disasm
    cil assembler ffi bench
    types gc ir
    importer opt interp backend
    vm
    corelib
    api
    cli)

foreach(layer IN LISTS KILN_LAYERS)
    if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
        add_subdirectory(src/${layer})
    endif()
endforeach()

kiln_existing_layers(toolkit_layers support code abi disasm assembler ffi bench)
list(TRANSFORM toolkit_layers PREPEND kiln_)
add_library(kiln_toolkit INTERFACE)
target_link_libraries(kiln_toolkit INTERFACE ${toolkit_layers})
add_library(kiln::toolkit ALIAS kiln_toolkit)
add_library(kiln::kiln ALIAS kiln_api)

if(KILN_BUILD_TESTS)
    add_subdirectory(tests)
    add_subdirectory(examples)
    add_subdirectory(benchmarks)
endif()
