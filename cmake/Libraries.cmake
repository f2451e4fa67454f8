# The libraries that hosts link. For C++, two archives of layers: kiln::toolkit, and kiln::kiln on top of it. For C, the
# shared kiln::c, which C++ can also use as kiln::shared.

set(toolkit_layers support os code abi disasm assembler ffi bench c_base c_toolkit)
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
target_link_libraries(kiln_toolkit PRIVATE fmt::fmt Zydis::Zydis ${VIXL_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
if(CMAKE_CROSSCOMPILING AND NOT WIN32)  # Zydis names Zycore without a path
    target_link_directories(kiln_toolkit INTERFACE $<BUILD_INTERFACE:$<TARGET_FILE_DIR:Zydis::Zydis>>)
endif()

find_package(ZLIB REQUIRED)
kiln_library(kiln_runtime kiln kiln ${runtime_layers})
target_link_libraries(kiln_runtime PUBLIC kiln_toolkit PRIVATE ZLIB::ZLIB)

# kiln_shared_library(TARGET NAME FILE_NAME layer...)
# Exports the C functions that the layers define, and links whatever of the other layers those need.
function(kiln_shared_library target name file_name)
    set(layers ${ARGN})
    list(TRANSFORM layers REPLACE "^.+$" "$<TARGET_OBJECTS:kiln_\\0>" OUTPUT_VARIABLE objects)
    list(TRANSFORM layers REPLACE "^.+$" "$<BUILD_INTERFACE:kiln_\\0>")
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    add_library(${target} SHARED ${objects})
    add_library(kiln::${name} ALIAS ${target})
    target_link_libraries(${target} PRIVATE ${layers})
    if(WIN32)
        # Named as MSVC expects. With MinGW's runtime linked in, it needs only the system's libraries.
        target_link_options(${target} PRIVATE -static LINKER:--gc-sections)
        target_sources(${target} PRIVATE $<TARGET_OBJECTS:kiln_no_vectored_handler>)
        set_target_properties(${target} PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib
            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    else()
        # It stays loaded after dlclose, because threads that have used it run its code when they end.
        target_link_options(${target} PRIVATE
            LINKER:--version-script=${exports},-Bsymbolic,--gc-sections,--as-needed,--no-undefined,-z,nodelete)
    endif()
    set_target_properties(${target} PROPERTIES
        EXPORT_NAME ${name} OUTPUT_NAME ${file_name} LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
endfunction()

# The layers of the C API have names that start with c_.
set(c_layers ${KILN_LAYERS})
list(FILTER c_layers INCLUDE REGEX "^c_")
kiln_shared_library(kiln_shared c kiln ${c_layers})
if(WIN32)
    foreach(layer IN LISTS c_layers)
        target_compile_definitions(kiln_${layer} PRIVATE KILN_BUILDING)
    endforeach()
endif()

# The C++ headers over the same library, for a host that another compiler or standard library builds.
add_library(kiln_shared_cpp INTERFACE)
add_library(kiln::shared ALIAS kiln_shared_cpp)
set_target_properties(kiln_shared_cpp PROPERTIES EXPORT_NAME shared)
target_link_libraries(kiln_shared_cpp INTERFACE kiln_shared)
target_compile_features(kiln_shared_cpp INTERFACE cxx_std_20)
target_compile_definitions(kiln_shared_cpp INTERFACE KILN_SHARED)
