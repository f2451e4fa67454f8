kiln_layer(support LIBRARIES fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
