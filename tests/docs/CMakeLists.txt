# Every example in README.md and docs/ is compiled and run.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT blocks.cpp DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${pages} write_program.py pages.py
    COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_program.py blocks.cpp)

add_executable(docs_blocks blocks.cpp)
kiln_compile_options(docs_blocks)
target_compile_options(docs_blocks PRIVATE -O0 -Wno-unused-variable -Wno-unused-but-set-variable -Wno-sign-compare)
target_include_directories(docs_blocks PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(docs_blocks PRIVATE kiln::kiln)

add_test(NAME docs COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py)
# Both would build the generator of random programs, in one place.
set_tests_properties(docs PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR} DEPENDS random_programs)
