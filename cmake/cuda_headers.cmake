# NVIDIA's headers, as the target cuda_headers. No library of NVIDIA's is ever linked.
#
# The NVTX agent needs NVTX's headers, and the target exists only if those are found. The tests'
# stand-in also needs those of CUDA 13 and its CUPTI, which KERNLAP_HAS_CUDA_13_HEADERS tells.
# What the scripts have put into .tools comes first, so that every machine builds the same.

find_package(CUDAToolkit 12 QUIET)

set(own_tools ${PROJECT_SOURCE_DIR}/.tools)
set(conda_headers targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)

# The last suffix is where pip puts the wheel nvidia-nvtx, which pyproject.toml asks for.
find_path(
  nvtx_folder nvtx3/nvToolsExt.h NO_CACHE
  HINTS ${own_tools}/nvtx ${CUDAToolkit_INCLUDE_DIRS}
  PATH_SUFFIXES ${conda_headers} include nvidia/cu13/include)
if(NOT nvtx_folder)
  message(WARNING "NVTX's headers were not found, so this kernlap will not record NVTX ranges. "
                  "scripts/build.sh installs them, and CMAKE_PREFIX_PATH can name a copy.")
  return()
endif()
add_library(cuda_headers INTERFACE IMPORTED)
target_include_directories(cuda_headers INTERFACE ${nvtx_folder})

if(KERNLAP_BUILD_TESTS)
  set(places ${own_tools}/cuda/${conda_headers} ${CUDAToolkit_INCLUDE_DIRS}
             ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
  find_path(cuda_folder cuda.h NO_CACHE HINTS ${places})
  find_path(cupti_folder cupti.h NO_CACHE HINTS ${places})
  if(cuda_folder AND cupti_folder)
    target_include_directories(cuda_headers INTERFACE ${cuda_folder} ${cupti_folder})
    file(STRINGS ${cuda_folder}/cuda.h version_line REGEX "^#define CUDA_VERSION 13")
    string(COMPARE NOTEQUAL "${version_line}" "" KERNLAP_HAS_CUDA_13_HEADERS)
  endif()
endif()
