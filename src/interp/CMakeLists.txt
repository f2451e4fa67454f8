kiln_layer(interp USES ir ffi types gc)

# Handlers jump to one another by tail calls. These options follow a host's, and undo those that prevent that.
function(kiln_keep_tail_calls target)
    target_compile_options(${target} PRIVATE
        -O2 -finline -finline-functions -foptimize-sibling-calls -fno-stack-protector -fno-lto
        "$<$<CXX_COMPILER_ID:GNU>:-fno-instrument-functions;-fno-profile-arcs>")
    # Under these two sanitizers the handlers make no tail calls, so any others may stay on.
    if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=(address|thread)")
        target_compile_options(${target} PRIVATE -fno-sanitize=undefined)
    endif()
    # GCC crashes on a header that was precompiled at another level.
    set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endfunction()
kiln_keep_tail_calls(kiln_interp)

# These loads and stores are the C# program's, which no sanitizer sees in compiled code either. Their races are well
# defined, and the framework's vector loops read past the end of a C string.
set_source_files_properties(memory.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread,address)
