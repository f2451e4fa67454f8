set_target_properties(benchmark_embedding_coreclr PROPERTIES ENABLE_EXPORTS ON)  # for the imports of peer_calls.cs
