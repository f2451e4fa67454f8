find_package(SQLite3 REQUIRED)
target_link_libraries(benchmark_c_api PRIVATE kiln::c SQLite::SQLite3)
target_compile_definitions(benchmark_c_api PRIVATE KILN_SQLITE_EXTENSION="$<TARGET_FILE:kiln_sqlite>")
add_dependencies(benchmark_c_api kiln_sqlite)
