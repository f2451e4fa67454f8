kiln_import_library(GTest::gtest gtest)
kiln_import_library(GTest::gtest_main gtest_main INTERFACE_LINK_LIBRARIES GTest::gtest)
