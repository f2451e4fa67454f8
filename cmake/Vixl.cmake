# VIXL encodes and lists Arm code. On Arm this defines VIXL::VIXL, and VIXL_LIBRARY for the libraries that hosts link.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
    find_path(VIXL_INCLUDE_DIR code-buffer-vixl.h PATH_SUFFIXES vixl REQUIRED)
    find_library(VIXL_LIBRARY vixl REQUIRED)
    add_library(VIXL::VIXL INTERFACE IMPORTED)
    target_link_libraries(VIXL::VIXL INTERFACE ${VIXL_LIBRARY})
    target_include_directories(VIXL::VIXL INTERFACE ${VIXL_INCLUDE_DIR})
    target_compile_definitions(VIXL::VIXL INTERFACE
        VIXL_INCLUDE_TARGET_A32 VIXL_INCLUDE_TARGET_T32 VIXL_INCLUDE_TARGET_A64 VIXL_CODE_BUFFER_MMAP)
endif()
