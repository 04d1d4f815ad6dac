kernlap_add_folder(
  model
  SOURCES builder.cpp device_numbers.cpp event.cpp extent.cpp selection.cpp work_size.cpp
  USES base_text
  LIBRARIES outside::xxhash)
