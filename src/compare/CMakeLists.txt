kernlap_add_folder(
  compare
  SOURCES comparison.cpp inputs/timings.cpp statistics.cpp
  USES analyze import
  LIBRARIES fmt::fmt outside::nlohmann_json)
