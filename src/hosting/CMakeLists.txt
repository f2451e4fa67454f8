kiln_layer(hosting USES corelib)

set_source_files_properties(installation.cpp PROPERTIES
    COMPILE_DEFINITIONS KILN_SETUP_DOTNET_ROOT="${PROJECT_SOURCE_DIR}/.deps/dotnet/lib/dotnet")
