kiln_layer(os USES support LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
