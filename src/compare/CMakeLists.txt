kernlap_add_folder(
  compare
  SOURCES alignment.cpp
          comparison.cpp
          gate.cpp
          inputs/estimates.cpp
          inputs/google_benchmark.cpp
          inputs/json_input.cpp
          inputs/nvbench.cpp
          inputs/timings.cpp
          inputs/trace_timings.cpp
          judgement.cpp
          metric.cpp
          overall.cpp
          row.cpp
          statistics.cpp
          students_t.cpp
  USES analyze import
  LIBRARIES fmt::fmt outside::boost_math outside::nlohmann_json outside::rapidjson)
set_source_files_properties(students_t.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
