add_dependencies(benchmark_il kiln)
