kiln_layer(corelib PRECOMPILED vm USES support metadata cil types gc vm)

# Each build of the framework has a folder of its own.
if(WIN32)
    file(GLOB others unix/*.cpp)
else()
    file(GLOB others windows/*.cpp)
endif()
get_target_property(sources kiln_corelib SOURCES)
list(REMOVE_ITEM sources ${others})
set_target_properties(kiln_corelib PROPERTIES SOURCES "${sources}")

# MinGW's own `sincos`, and the `float` functions that its headers write with `double`, round differently from .NET's.
if(WIN32)
    set_source_files_properties(math.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS __CRT__NO_INLINE
        COMPILE_OPTIONS "-fno-builtin-sin;-fno-builtin-cos;-fno-builtin-sinf;-fno-builtin-cosf")
endif()

if(TARGET corelib_tests)
    target_link_libraries(corelib_tests PRIVATE kiln_api)  # it finds the framework
endif()
