// The OpenCL functions that the layer replaces, each with its number of parameters, and those that
// it only calls. The preload is generated from these lists.
#pragma once

#include <CL/cl_icd.h>

// clang-format off
#define KERNLAP_OPENCL_HOOKED(X) \
  X(clBuildProgram, 6) \
  X(clCloneKernel, 2) \
  X(clCompileProgram, 9) \
  X(clCreateBuffer, 5) \
  X(clCreateBufferWithProperties, 6) \
  X(clCreateCommandQueue, 4) \
  X(clCreateCommandQueueWithProperties, 4) \
  X(clCreateImage, 6) \
  X(clCreateImageWithProperties, 7) \
  X(clCreateKernel, 3) \
  X(clCreateKernelsInProgram, 4) \
  X(clCreateProgramWithBinary, 7) \
  X(clCreateProgramWithBuiltInKernels, 5) \
  X(clCreateProgramWithIL, 4) \
  X(clCreateProgramWithSource, 5) \
  X(clEnqueueCopyBuffer, 9) \
  X(clEnqueueCopyBufferRect, 13) \
  X(clEnqueueCopyBufferToImage, 9) \
  X(clEnqueueCopyImage, 9) \
  X(clEnqueueCopyImageToBuffer, 9) \
  X(clEnqueueFillBuffer, 9) \
  X(clEnqueueFillImage, 8) \
  X(clEnqueueMapBuffer, 10) \
  X(clEnqueueMapImage, 12) \
  X(clEnqueueMigrateMemObjects, 7) \
  X(clEnqueueNDRangeKernel, 9) \
  X(clEnqueueNativeKernel, 10) \
  X(clEnqueueReadBuffer, 9) \
  X(clEnqueueReadBufferRect, 14) \
  X(clEnqueueReadImage, 11) \
  X(clEnqueueSVMMap, 8) \
  X(clEnqueueSVMMemFill, 8) \
  X(clEnqueueSVMMemcpy, 8) \
  X(clEnqueueSVMMigrateMem, 8) \
  X(clEnqueueSVMUnmap, 5) \
  X(clEnqueueTask, 5) \
  X(clEnqueueUnmapMemObject, 6) \
  X(clEnqueueWriteBuffer, 9) \
  X(clEnqueueWriteBufferRect, 14) \
  X(clEnqueueWriteImage, 11) \
  X(clFinish, 1) \
  X(clGetCommandQueueInfo, 5) \
  X(clGetEventInfo, 5) \
  X(clGetEventProfilingInfo, 5) \
  X(clGetExtensionFunctionAddress, 1) \
  X(clGetExtensionFunctionAddressForPlatform, 2) \
  X(clLinkProgram, 9) \
  X(clReleaseCommandQueue, 1) \
  X(clSVMAlloc, 4) \
  X(clSetEventCallback, 4) \
  X(clWaitForEvents, 2)

#define KERNLAP_OPENCL_CALLED(X) \
  X(clGetDeviceAndHostTimer, 3) \
  X(clGetDeviceIDs, 5) \
  X(clGetDeviceInfo, 5) \
  X(clGetImageInfo, 5) \
  X(clGetKernelInfo, 5) \
  X(clGetMemObjectInfo, 5) \
  X(clGetPlatformIDs, 3) \
  X(clGetPlatformInfo, 5) \
  X(clReleaseEvent, 1) \
  X(clRetainEvent, 1)
// clang-format on

/// For the preload: the layer's table over `next`, or null if the loader has put the layer in
/// place.
extern "C" [[gnu::visibility("default")]] const cl_icd_dispatch* kernlap_opencl_wrap(
    const cl_icd_dispatch* next);
/// Whether the program's OpenCL calls pass through the layer.
extern "C" [[gnu::visibility("default")]] bool kernlap_opencl_is_active();
