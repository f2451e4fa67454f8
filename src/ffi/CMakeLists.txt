if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
    find_path(VIXL_INCLUDE_DIR code-buffer-vixl.h PATH_SUFFIXES vixl REQUIRED)
    find_library(VIXL_LIBRARY vixl REQUIRED)
    kiln_layer(ffi USES code abi LIBRARIES ${VIXL_LIBRARY})
    target_include_directories(kiln_ffi SYSTEM PRIVATE ${VIXL_INCLUDE_DIR})
    target_compile_definitions(kiln_ffi PRIVATE
        VIXL_INCLUDE_TARGET_A32 VIXL_INCLUDE_TARGET_T32 VIXL_INCLUDE_TARGET_A64 VIXL_CODE_BUFFER_MMAP)
else()
    kiln_layer(ffi USES code abi disasm)
endif()

if(KILN_BUILD_TESTS)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/ffi/oracle oracle)
endif()
