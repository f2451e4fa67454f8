find_package(SQLite3 REQUIRED)

add_library(kiln_sqlite MODULE kiln_sqlite.c)
kiln_c_options(kiln_sqlite)
target_include_directories(kiln_sqlite PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(kiln_sqlite PRIVATE kiln::c)
set_target_properties(kiln_sqlite PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
