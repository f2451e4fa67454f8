# The libraries for C# and F#. kiln carries the sources of the C# ones, and compiles them when a program needs them, so
# building kiln needs no .NET. The target `packages` builds the NuGet packages, into packages/ in the build folder.

include(Generated.cmake)
set(generated ${CMAKE_CURRENT_BINARY_DIR})
kiln_generate_instructions(${generated})
kiln_generate_registers(${generated})
kiln_generate_functions(${generated})

file(GLOB Kiln.Toolkit CONFIGURE_DEPENDS Kiln.Toolkit/*.cs)
list(APPEND Kiln.Toolkit ${generated}/Instructions.cs ${generated}/Registers.cs ${generated}/Functions.cs)
file(GLOB Kiln.Harness CONFIGURE_DEPENDS Kiln.Harness/*.cs Kiln.Toolkit/CallLoop.cs)
file(GLOB Kiln.BenchmarkAttributes CONFIGURE_DEPENDS Kiln.BenchmarkAttributes/*.cs)

target_link_libraries(kiln_api PUBLIC kiln_c_toolkit)

set(rows "")
foreach(library Kiln.Toolkit Kiln.Harness Kiln.BenchmarkAttributes)
    foreach(path IN LISTS ${library})
        if(NOT path MATCHES "^${generated}/")
            set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        endif()
        cmake_path(GET path FILENAME name)
        file(READ ${path} text)
        string(APPEND rows "KILN_SOURCE(\"${library}\", \"${name}\", R\"source(${text})source\")\n")
    endforeach()
endforeach()
file(CONFIGURE OUTPUT embedded/built_in_sources.inc CONTENT "@rows@" @ONLY)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/hosting/built_in_libraries.cpp TARGET_DIRECTORY kiln_hosting
    PROPERTIES INCLUDE_DIRECTORIES ${generated}/embedded)

# The Debian packages whose code is in the toolkit's library, and whose licences must go with it.
set(KILN_BUNDLED_PACKAGES libfmt-dev libzydis-dev)
if(WIN32)
    list(APPEND KILN_BUNDLED_PACKAGES gcc-mingw-w64-base mingw-w64-common)
endif()
set(KILN_BUNDLED_PACKAGES ${KILN_BUNDLED_PACKAGES} PARENT_SCOPE)

# A library that was built with a sanitizer cannot be loaded by `dotnet`.
find_package(Python3 COMPONENTS Interpreter)
if(PROJECT_IS_TOP_LEVEL AND Python3_FOUND AND NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES "-fsanitize")
    include(Packages.cmake)
endif()
