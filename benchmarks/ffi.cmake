find_library(LIBFFI_LIBRARY ffi REQUIRED)
target_link_libraries(benchmark_ffi PRIVATE kiln::toolkit ${LIBFFI_LIBRARY})
