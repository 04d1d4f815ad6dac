kernlap_add_folder(
  import
  SOURCES batch_filter.cpp formats.cpp growing_trace.cpp input_file.cpp klap_format.cpp run_receiver.cpp
          time_axis.cpp trace_files.cpp trace_set.cpp
  USES klap
  LIBRARIES fmt::fmt)
