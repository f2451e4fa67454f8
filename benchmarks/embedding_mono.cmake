find_package(PkgConfig REQUIRED)
pkg_check_modules(mono REQUIRED IMPORTED_TARGET mono-2)
target_link_libraries(benchmark_embedding_mono PRIVATE PkgConfig::mono)
set_target_properties(benchmark_embedding_mono PROPERTIES ENABLE_EXPORTS ON)  # for [DllImport("__Internal")]
