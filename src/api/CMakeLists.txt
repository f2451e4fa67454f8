kiln_existing_layers(lower support code abi metadata disasm cil assembler ffi bench types gc ir importer opt interp
    backend vm corelib)
kiln_layer(api USES ${lower})

set_source_files_properties(installation.cpp PROPERTIES
    COMPILE_DEFINITIONS KILN_SETUP_DOTNET_ROOT="${PROJECT_SOURCE_DIR}/.deps/dotnet/lib/dotnet")
