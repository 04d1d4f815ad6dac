kernlap_add_backend(
  DESCRIPTOR descriptor.cpp
  VENDOR_API runtime.cpp
  LIBRARY c_api.cpp marker.cpp)
