find_package(ZLIB REQUIRED)
kiln_layer(metadata USES os LIBRARIES ZLIB::ZLIB)
