kiln_layer(interp USES ir ffi types gc)
# Handlers jump to one another by tail calls, which GCC makes only from -O2.
target_compile_options(kiln_interp PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2> -fno-stack-protector)
# GCC crashes on a header that was precompiled at another level.
set_target_properties(kiln_interp PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
# These loads and stores are the C# program's, which no sanitizer sees in compiled code either. Their races are well
# defined, and the framework's vector loops read past the end of a C string.
set_source_files_properties(memory.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread,address)
