file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)

list(TRANSFORM commands REPLACE "^.*/([a-z_]+)\\.cpp$" "KILN_COMMAND(\\1)\n" OUTPUT_VARIABLE rows)
string(JOIN "" rows ${rows})
file(CONFIGURE OUTPUT commands.inc CONTENT "${rows}")

add_executable(kiln ${sources} ${commands})
kiln_compile_options(kiln)
kiln_precompile(kiln standard)
target_include_directories(kiln PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kiln PRIVATE kiln_inspect)
set_target_properties(kiln PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# `kiln pack` puts the libraries beside the command.
set_target_properties(kiln PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
target_compile_definitions(kiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(arguments.cpp json.cpp PROPERTIES COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)

# Every shared library is paid for at each start.
target_link_options(kiln PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
if(WIN32)
    target_sources(kiln PRIVATE $<TARGET_OBJECTS:kiln_no_vectored_handler>)
else()
    target_link_options(kiln PRIVATE LINKER:--as-needed LINKER:--whole-archive,-l:libz.a,--no-whole-archive)
endif()

# Filling the framework cache needs the .NET SDK, so only run.sh and a build with tests do it. kiln works without it.
if(KILN_BUILD_TESTS)
    set(in_all ALL)
endif()
add_custom_target(framework_cache ${in_all})
if(NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set(filled ${PROJECT_BINARY_DIR}/framework.kiln-code)
    file(GLOB tour CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/dotnet/tour/*.cs)
    add_custom_command(OUTPUT ${filled} DEPENDS kiln ${tour}
        COMMAND ${CMAKE_COMMAND} -E env --unset=KILN_DEBUG KILN_FRAMEWORK_CACHE=${filled}
            $<TARGET_FILE:kiln> run --fill-framework-cache ${PROJECT_SOURCE_DIR}/dotnet/tour
            || ${CMAKE_COMMAND} -E touch ${filled})
    target_sources(framework_cache PRIVATE ${filled})
endif()

if(KILN_BUILD_TESTS)
    kiln_test_program(cli kiln_inspect)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    add_test(NAME process COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/cli/process_test.py)
    add_test(NAME reload COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/cli/reload_test.py)
    add_test(NAME code_cache COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/cli/cache_test.py)
    set_tests_properties(process reload code_cache PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
endif()
