# Runs PROGRAM, under EMULATOR if there is one. It must succeed and, if the file EXPECTED exists, print its content.
execute_process(COMMAND ${EMULATOR} ${PROGRAM} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
if(EXISTS ${CMAKE_SOURCE_DIR}/${EXPECTED})
    file(READ ${EXPECTED} expected)
    if(NOT output STREQUAL expected)
        message(FATAL_ERROR "Expected:\n${expected}\nPrinted:\n${output}")
    endif()
endif()
