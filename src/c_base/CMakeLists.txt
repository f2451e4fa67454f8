kiln_layer(c_base USES support)
set_source_files_properties(boundary.cpp PROPERTIES COMPILE_DEFINITIONS KILN_VERSION="${PROJECT_VERSION}")
