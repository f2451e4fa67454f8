# Kiln.Toolkit.nupkg and Kiln.Toolkit.FSharp.nupkg. They are built with the tests, or else on request.

set(KILN_MERGE_PACKAGES "" CACHE STRING "Other builds' Kiln.Toolkit packages, whose native libraries to include")

# It needs only the C library and, on Linux, Zydis, which the package has beside it.
kiln_shared_library(kiln_toolkit_shared toolkit_c kiln_toolkit_c c_base c_toolkit)
target_link_options(kiln_toolkit_shared PRIVATE -static-libstdc++ -static-libgcc -s)
set_target_properties(kiln_toolkit_shared PROPERTIES
    EXCLUDE_FROM_ALL ON BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN
    LIBRARY_OUTPUT_DIRECTORY ${generated} RUNTIME_OUTPUT_DIRECTORY ${generated} ARCHIVE_OUTPUT_DIRECTORY ${generated})
if(WIN32)
    set(libraries $<TARGET_FILE:kiln_toolkit_shared>)
else()
    target_sources(kiln_toolkit_shared PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/static_fmt.cpp)
    set(libraries $<TARGET_LINKER_FILE:kiln_toolkit_shared> $<TARGET_SONAME_FILE:Zydis::Zydis>)
endif()

string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} platform)
string(REGEX REPLACE "x86_64|amd64" x64 platform ${platform})
string(REPLACE aarch64 arm64 platform ${platform})
string(REPLACE windows win platform ${platform})

set(script ${PROJECT_SOURCE_DIR}/scripts/build_packages.py)
set(csharp ${generated}/Kiln.Toolkit.dll)
set(fsharp ${generated}/Kiln.Toolkit.FSharp.dll)
set(fsharp_sources
    ${CMAKE_CURRENT_SOURCE_DIR}/Kiln.Toolkit.FSharp/Block.fs
    ${generated}/Instructions.fs ${generated}/Registers.fs ${generated}/Functions.fs
    ${CMAKE_CURRENT_SOURCE_DIR}/Kiln.Toolkit.FSharp/Builder.fs)
set(folder ${PROJECT_BINARY_DIR}/packages)
set(packages ${folder}/Kiln.Toolkit.${PROJECT_VERSION}.nupkg ${folder}/Kiln.Toolkit.FSharp.${PROJECT_VERSION}.nupkg)

add_custom_command(OUTPUT ${csharp} DEPENDS ${Kiln.Toolkit} VERBATIM
    COMMAND ${Python3_EXECUTABLE} ${script} ${PROJECT_VERSION} csharp ${csharp} ${Kiln.Toolkit})
add_custom_command(OUTPUT ${fsharp} DEPENDS ${fsharp_sources} ${csharp} VERBATIM
    COMMAND ${Python3_EXECUTABLE} ${script} ${PROJECT_VERSION} fsharp ${fsharp} ${fsharp_sources})
add_custom_command(OUTPUT ${packages} DEPENDS ${script} ${csharp} ${fsharp} kiln_toolkit_shared ${KILN_MERGE_PACKAGES} VERBATIM
    COMMAND ${Python3_EXECUTABLE} ${script} ${PROJECT_VERSION} pack ${folder} ${generated}
        --platform ${platform} --native ${libraries} --licenses ${KILN_BUNDLED_PACKAGES} --merge ${KILN_MERGE_PACKAGES})
add_custom_target(packages DEPENDS ${packages})

if(KILN_BUILD_TESTS)
    set_target_properties(packages PROPERTIES EXCLUDE_FROM_ALL OFF)
    add_test(NAME toolkit_packages COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/dotnet/toolkit_packages_test.py)
    set_tests_properties(toolkit_packages PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
endif()
install(FILES ${packages} DESTINATION share/kiln/packages OPTIONAL)
