cmake_minimum_required(VERSION 3.25)
project(kiln VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "An embeddable .NET runtime and a machine-code toolkit")

option(KILN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_COMMAND "Build the kiln command" ${PROJECT_IS_TOP_LEVEL})
option(KILN_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

if(KILN_BUILD_TESTS)
    enable_language(C)  # first, since it resets what Layers.cmake sets for precompiled headers
endif()
include(cmake/Layers.cmake)

# A host's build type says how to build the host. An unoptimised compiler and collector would only slow its scripts.
if(NOT PROJECT_IS_TOP_LEVEL OR NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2)
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
include(cmake/Vixl.cmake)

if(KILN_BUILD_TESTS)
    enable_testing()
    find_package(GTest REQUIRED)
endif()

# Lowest first: a layer may use only those before it.
set(KILN_LAYERS
    support os
    code abi metadata disasm
    cil assembler ffi bench
    c_base c_toolkit
    types gc ir
    importer opt interp backend
    vm
    corelib debugger
    hosting api inspect
    c_runtime c_bridge)
if(KILN_BUILD_COMMAND)
    list(APPEND KILN_LAYERS cli)
endif()

foreach(layer IN LISTS KILN_LAYERS)
    add_subdirectory(src/${layer})
endforeach()

include(cmake/Libraries.cmake)
add_subdirectory(dotnet)
if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Install.cmake)
endif()

if(KILN_BUILD_TESTS AND WIN32)
    add_subdirectory(tests/windows)
elseif(KILN_BUILD_TESTS)
    add_subdirectory(tests)
    add_subdirectory(examples)
    if(NOT CMAKE_CROSSCOMPILING)  # timings under an emulator mean nothing
        add_subdirectory(benchmarks)
    endif()
endif()
