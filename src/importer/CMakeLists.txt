kiln_layer(importer PRECOMPILED importer USES support abi metadata cil types ir)

# The text tests import against the real CoreLib, which takes a runtime.
if(TARGET importer_tests)
    target_link_libraries(importer_tests PRIVATE kiln_api)
endif()
