kiln_layer(api PRECOMPILED vm USES hosting debugger)

# The C# that drives Roslyn, as string literals.
foreach(name Build Stubs)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS projects/${name}.cs)
    file(READ projects/${name}.cs driver)
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"driver(@driver@)driver\"\n" @ONLY)
endforeach()
set_source_files_properties(projects/compiler.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

if(TARGET api_tests AND NOT WIN32)
    # tests/api/unix/lookup_test.cpp stands in for the C library's resolver.
    target_link_options(api_tests PRIVATE LINKER:--export-dynamic-symbol=get*info,--export-dynamic-symbol=freeaddrinfo)
    add_test(NAME wrong_bindings COMMAND ${PROJECT_SOURCE_DIR}/tests/api/misuse/wrong_bindings.py ${CMAKE_CXX_COMPILER})
endif()
