find_package(asmjit REQUIRED)
target_link_libraries(benchmark_toolkit PRIVATE asmjit::asmjit)
target_link_options(benchmark_toolkit PRIVATE -no-pie)  # Debian's asmjit is not position-independent
