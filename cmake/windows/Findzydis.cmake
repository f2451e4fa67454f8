kiln_import_library(Zydis::Zydis Zydis)
target_compile_definitions(Zydis::Zydis INTERFACE ZYDIS_STATIC_BUILD ZYCORE_STATIC_BUILD)
