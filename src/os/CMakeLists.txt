# The headers of this folder are the interface, and the folder of the target system implements them.
string(TOLOWER ${CMAKE_SYSTEM_NAME} platform)
if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${platform})
    message(FATAL_ERROR "kiln does not support ${CMAKE_SYSTEM_NAME}")
endif()

kiln_layer(os USES support LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
file(GLOB sources CONFIGURE_DEPENDS *.cpp ${platform}/*.cpp)
set_target_properties(kiln_os PROPERTIES SOURCES "${sources}")

if(WIN32)
    # Listed before MinGW's own libraries, this one takes the place of their mathematics.
    set(math ${CMAKE_CURRENT_BINARY_DIR}/libucrt_math.a)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS windows/math.def)
    if(${CMAKE_CURRENT_SOURCE_DIR}/windows/math.def IS_NEWER_THAN ${math})
        execute_process(COMMAND ${CMAKE_DLLTOOL} -d ${CMAKE_CURRENT_SOURCE_DIR}/windows/math.def -l ${math}
            WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
    endif()
    target_link_libraries(kiln_os PUBLIC $<BUILD_INTERFACE:${math}> ntdll synchronization)

    add_library(kiln_no_vectored_handler OBJECT windows/binaries/no_vectored_handler.cpp)
    kiln_compile_options(kiln_no_vectored_handler)
    target_link_libraries(kiln_no_vectored_handler PRIVATE kiln_support)
endif()

if(KILN_BUILD_TESTS)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    add_test(NAME layer_check COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/os/check_layers_test.py)
endif()
