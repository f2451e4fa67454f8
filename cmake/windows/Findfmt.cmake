kiln_import_library(fmt::fmt fmt)
