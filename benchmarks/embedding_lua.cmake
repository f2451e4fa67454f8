find_package(PkgConfig REQUIRED)
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.4)
target_link_libraries(benchmark_embedding_lua PRIVATE PkgConfig::lua)
