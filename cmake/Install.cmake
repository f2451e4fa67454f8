# `cmake --install`, and the .deb and .tar.gz, or for Windows the .zip, that `cpack` makes of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(TARGET kiln)
    install(TARGETS kiln)
    install(DIRECTORY dotnet/tour DESTINATION ${CMAKE_INSTALL_DATADIR}/kiln)
    install(FILES ${PROJECT_BINARY_DIR}/framework.kiln-code DESTINATION lib/kiln COMPONENT this_machine OPTIONAL)
endif()
install(TARGETS kiln_shared kiln_shared_cpp EXPORT kiln)
if(NOT WIN32)  # where hosts are built by other compilers
    install(TARGETS kiln_toolkit kiln_runtime EXPORT kiln)
endif()
install(DIRECTORY include/kiln DESTINATION include)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
write_basic_package_version_file(kilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT kiln NAMESPACE kiln:: FILE kilnTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/kilnConfig.cmake ${PROJECT_BINARY_DIR}/kilnConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_PACKAGE_CONTACT "The kiln authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} kiln Unspecified /)  # not what serves only this machine

if(WIN32)
    foreach(package IN LISTS KILN_BUNDLED_PACKAGES ITEMS libcli11-dev libxbyak-dev libz-mingw-w64-dev nlohmann-json3-dev)
        install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses
            RENAME ${package}.txt OPTIONAL)
    endforeach()
    set(CPACK_GENERATOR ZIP)
    include(CPack)
    return()
endif()

# The .pc files find the prefix from their own place, so an installation can be moved.
file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
function(kiln_pkgconfig name language requires libraries)
    configure_file(cmake/kiln.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
if(VIXL_LIBRARY)
    set(vixl_option " -lvixl")
    set(vixl_package ", libvixl-dev")
endif()
kiln_pkgconfig(kiln-toolkit C++20 fmt "-lkiln_toolkit -lZydis${vixl_option} -ldl -pthread")
kiln_pkgconfig(kiln C++20 "kiln-toolkit zlib" -l:libkiln.a)  # -lkiln would find the shared library
kiln_pkgconfig(kiln-c C99 "" -lkiln)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libzydis-dev, zlib1g-dev${vixl_package}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS dotnet-sdk-10.0)
include(CPack)
