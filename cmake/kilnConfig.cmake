if(NOT WIN32)
    include(CMakeFindDependencyMacro)
    find_dependency(Threads)
    find_dependency(fmt)
    find_dependency(zydis)
    find_dependency(ZLIB)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/kilnTargets.cmake)

# Windows has no static libraries, so their names stand for the shared one.
foreach(_kiln_name IN ITEMS kiln toolkit)
    if(NOT TARGET kiln::${_kiln_name})
        add_library(kiln::${_kiln_name} INTERFACE IMPORTED)
        target_link_libraries(kiln::${_kiln_name} INTERFACE kiln::shared)
    endif()
endforeach()
