kiln_layer(api PRECOMPILED vm USES hosting)

if(TARGET api_tests)
    # tests/api/lookup_test.cpp stands in for the C library's resolver.
    target_link_options(api_tests PRIVATE LINKER:--export-dynamic-symbol=get*info,--export-dynamic-symbol=freeaddrinfo)
endif()
