kernlap_add_folder(
  model
  SOURCES event.cpp selection.cpp work_size.cpp
  USES base_text
  LIBRARIES outside::xxhash)
