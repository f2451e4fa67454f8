find_package(ZLIB REQUIRED)
kiln_layer(metadata USES support LIBRARIES ZLIB::ZLIB)
