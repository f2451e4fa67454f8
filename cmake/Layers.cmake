# How each folder of src/ becomes a library, and each folder of tests/ a test program.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

function(kiln_compile_options target)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${KILN_WERROR}>:-Werror>
        -fno-strict-aliasing -fno-semantic-interposition -ffp-contract=off)
endfunction()

# For the tests and examples of the C API. Linking as C++ gives them a sanitizer's runtime when the library needs it.
function(kiln_c_options target)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic $<$<BOOL:${KILN_WERROR}>:-Werror>)
    set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
endfunction()

set(kiln_standard_headers
    <fmt/core.h> <algorithm> <array> <atomic> <bit> <charconv> <cmath> <cstddef> <cstdint> <cstdio> <cstdlib>
    <cstring> <exception> <functional> <map> <memory> <mutex> <new> <optional> <span> <stdexcept> <string>
    <string_view> <tuple> <type_traits> <unordered_map> <unordered_set> <utility> <vector>)
set(kiln_tests_headers ${kiln_standard_headers} <gtest/gtest.h> <random> <thread>)
set(kiln_ir_headers ${kiln_standard_headers} <ir/builder.hpp> <ir/edit.hpp> <ir/graph.hpp>)
set(kiln_types_headers ${kiln_standard_headers} <types/loader_state.hpp> <types/names.hpp>)
set(kiln_importer_headers ${kiln_standard_headers} <importer/emitter.hpp> <types/names.hpp>)
set(kiln_vm_headers ${kiln_standard_headers} <deque> <set> <variant> <support/error.hpp>
    <vm/calls/invoke.hpp> <vm/calls/native.hpp> <vm/calls/stub_builder.hpp> <vm/objects/objects.hpp>
    <vm/threads/threads.hpp> <vm/tiering/method_state.hpp>)

# CMake would mark them as system headers, which hides their warnings.
set(CMAKE_PCH_PROLOGUE "")

# kiln_precompile(TARGET SET [OPTIONS option...] [LIBRARIES library...])
# Parsing headers is most of the cost of a typical file. The first target to ask for one of the sets above builds it
# and the others share that, so they must all pass the same arguments.
function(kiln_precompile target set)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "OPTIONS;LIBRARIES")
    get_property(owner GLOBAL PROPERTY KILN_PRECOMPILES_${set})
    if(NOT owner)
        set(owner kiln_precompiled_${set})
        set_property(GLOBAL PROPERTY KILN_PRECOMPILES_${set} ${owner})
        file(CONFIGURE OUTPUT ${owner}.cpp CONTENT "")
        add_library(${owner} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${owner}.cpp)
        kiln_compile_options(${owner})
        target_compile_options(${owner} PRIVATE -fPIC ${arg_OPTIONS})
        target_link_libraries(${owner} PRIVATE fmt::fmt ${arg_LIBRARIES})
        target_include_directories(${owner} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
        target_precompile_headers(${owner} PRIVATE ${kiln_${set}_headers})
        if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES ccache)
            set_property(TARGET ${owner} PROPERTY CXX_COMPILER_LAUNCHER
                ${PROJECT_SOURCE_DIR}/cmake/precompile.sh ${CMAKE_CXX_COMPILER_LAUNCHER})
        endif()
    endif()
    target_compile_options(${target} PRIVATE -fPIC ${arg_OPTIONS})
    target_precompile_headers(${target} REUSE_FROM ${owner})
endfunction()

# kiln_layer(NAME [PRECOMPILED set] [USES layer...] [LIBRARIES library...])
# Builds every source under the current folder into kiln_NAME, and those under tests/NAME into NAME_tests.
function(kiln_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" PRECOMPILED "USES;LIBRARIES")
    if(NOT arg_PRECOMPILED)
        set(arg_PRECOMPILED standard)
    endif()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_library(kiln_${name} STATIC ${sources})
    kiln_compile_options(kiln_${name})
    kiln_precompile(kiln_${name} ${arg_PRECOMPILED})
    target_include_directories(kiln_${name} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    list(TRANSFORM arg_USES PREPEND kiln_)
    target_link_libraries(kiln_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
    if(KILN_BUILD_TESTS)
        kiln_test_program(${name} kiln_${name})
    endif()
endfunction()

# Removes from the list the files that include one of Linux's headers.
function(kiln_drop_linux_tests list)
    set(linux_header "^#include (<(sys/.*|dlfcn|netdb|sched|unistd)\\.h>|\".*(linux/.*|named_lock)\\.hpp)")
    foreach(source IN LISTS ${list})
        file(STRINGS ${source} found REGEX ${linux_header})
        if(found)
            list(REMOVE_ITEM ${list} ${source})
        endif()
    endforeach()
    set(${list} ${${list}} PARENT_SCOPE)
endfunction()

function(kiln_test_program name library)
    set(folder ${PROJECT_SOURCE_DIR}/tests/${name})
    if(WIN32)
        file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/windows/*.cpp)
        kiln_drop_linux_tests(sources)
    else()
        file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/unix/*.cpp)
    endif()
    if(NOT sources)
        return()
    endif()
    add_executable(${name}_tests ${sources})
    kiln_compile_options(${name}_tests)
    kiln_precompile(${name}_tests tests OPTIONS -O0 LIBRARIES GTest::gtest)  # its macros are slow to optimise
    target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name}_tests PRIVATE ${library} GTest::gtest_main)
    set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    if(WIN32 AND NOT name MATCHES "^(api|windows)$")  # the others assume System V, ELF or GNU's tools
        set_target_properties(${name}_tests PROPERTIES EXCLUDE_FROM_ALL ON)
        return()
    endif()
    add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()
