# The C++ headers over the shared library.

add_test(NAME bridge_lists COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/bridge_lists_test.py)

set(host ${CMAKE_CURRENT_SOURCE_DIR}/host.cxx)
if(CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    add_executable(bridge_host ${host})
    kiln_compile_options(bridge_host)
    # It imitates a second library with a twin of one class, which UBSan would tell apart.
    target_compile_options(bridge_host PRIVATE -O0 -Wpedantic -fno-sanitize=vptr)
    target_link_libraries(bridge_host PRIVATE kiln::shared)
    set_target_properties(bridge_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})  # beside kiln.dll
    add_test(NAME bridge_host COMMAND bridge_host WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
else()
    # libc++ has other layouts, and cannot catch libstdc++'s exceptions. Hiding it keeps the library from using it.
    add_custom_command(OUTPUT host DEPENDS ${host} kiln_shared DEPFILE host.d VERBATIM
        COMMAND clang++ -std=c++20 -stdlib=libc++ -Wall -Wextra -Werror -pedantic-errors -DKILN_SHARED -MD -MF host.d
            -I${PROJECT_SOURCE_DIR}/include ${host} -o host $<TARGET_LINKER_FILE:kiln_shared> -pthread
            -static-libstdc++ -Wl,--exclude-libs,ALL -Wl,-rpath,$<TARGET_FILE_DIR:kiln_shared>)
    add_custom_target(bridge_host ALL DEPENDS host)
    add_test(NAME bridge_host COMMAND ${CMAKE_CURRENT_BINARY_DIR}/host WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()

# On request: those of the API's own tests that use only the public headers.
set(sources calls classes cleanup control fibers memory projects reflection tasks values)
list(TRANSFORM sources REPLACE "^.+$" "${PROJECT_SOURCE_DIR}/tests/api/\\0_test.cpp")
add_executable(api_shared_tests EXCLUDE_FROM_ALL ${sources}
    ${PROJECT_SOURCE_DIR}/tests/api/$<IF:$<BOOL:${WIN32}>,windows,unix>/host_system.cpp)
kiln_compile_options(api_shared_tests)
target_compile_options(api_shared_tests PRIVATE -O0)
target_precompile_headers(api_shared_tests PRIVATE <gtest/gtest.h> <kiln/control.hpp>)
target_include_directories(api_shared_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(api_shared_tests PRIVATE kiln::shared kiln_os GTest::gtest_main)
