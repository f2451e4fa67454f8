kiln_layer(interp USES ir ffi types gc)
# Handlers jump to one another by tail calls, which GCC makes only from -O2.
target_compile_options(kiln_interp PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2> -fno-stack-protector)
