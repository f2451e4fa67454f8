# Tests of the whole tree. Those of one layer are found by kiln_layer.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME layers COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/check_layers.py ${KILN_LAYERS})
