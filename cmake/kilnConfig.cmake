include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
find_dependency(zydis)
find_dependency(ZLIB)

include(${CMAKE_CURRENT_LIST_DIR}/kilnTargets.cmake)
