# The two libraries that hosts link, each one archive of its layers: kiln::toolkit, and kiln::kiln on top of it.

set(toolkit_layers support os code abi disasm assembler ffi bench)
set(runtime_layers ${KILN_LAYERS})
list(REMOVE_ITEM runtime_layers ${toolkit_layers} cli)

function(kiln_library target name file_name)
    set(layers ${ARGN})
    list(TRANSFORM layers REPLACE "^.+$" "$<TARGET_OBJECTS:kiln_\\0>" OUTPUT_VARIABLE objects)
    list(TRANSFORM layers PREPEND kiln_)
    add_library(${target} STATIC ${objects})
    add_library(kiln::${name} ALIAS ${target})
    add_dependencies(${target} ${layers})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME ${file_name} LINKER_LANGUAGE CXX)
    target_compile_features(${target} INTERFACE cxx_std_20)
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
endfunction()

kiln_library(kiln_toolkit toolkit kiln_toolkit ${toolkit_layers})
target_link_libraries(kiln_toolkit PRIVATE fmt::fmt Zydis::Zydis Threads::Threads ${CMAKE_DL_LIBS})

find_package(ZLIB REQUIRED)
kiln_library(kiln_runtime kiln kiln ${runtime_layers})
target_link_libraries(kiln_runtime PUBLIC kiln_toolkit PRIVATE ZLIB::ZLIB)
