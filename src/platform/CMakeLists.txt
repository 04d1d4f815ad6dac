kernlap_add_folder(
  platform
  SOURCES child.cpp clock.cpp counters.cpp file.cpp library.cpp loopback.cpp process.cpp signal_witness.cpp terminal.cpp
          thread.cpp
  LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
