kiln_layer(inspect USES api bench)

# The page of `inspect::html_of`, as one string literal.
file(GLOB page_scripts CONFIGURE_DEPENDS page/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html page/page.css ${page_scripts})
set(page_script "")
foreach(path IN LISTS page_scripts)
    file(READ ${path} text)
    string(APPEND page_script "${text}")
endforeach()
file(READ page/page.css page_style)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT jit_page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
set_source_files_properties(jit_json.cpp PROPERTIES
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)
