// The OpenCL functions that the layer replaces, and those that it only calls. The preload is
// generated from these lists.
#pragma once

#include <CL/cl_icd.h>

// clang-format off
#define KERNLAP_OPENCL_HOOKED(X) \
  X(clBuildProgram) \
  X(clCloneKernel) \
  X(clCompileProgram) \
  X(clCreateBuffer) \
  X(clCreateBufferWithProperties) \
  X(clCreateCommandQueue) \
  X(clCreateCommandQueueWithProperties) \
  X(clCreateContext) \
  X(clCreateContextFromType) \
  X(clCreateImage) \
  X(clCreateImageWithProperties) \
  X(clCreateKernel) \
  X(clCreateKernelsInProgram) \
  X(clCreateProgramWithBinary) \
  X(clCreateProgramWithBuiltInKernels) \
  X(clCreateProgramWithIL) \
  X(clCreateProgramWithSource) \
  X(clEnqueueBarrier) \
  X(clEnqueueBarrierWithWaitList) \
  X(clEnqueueCopyBuffer) \
  X(clEnqueueCopyBufferRect) \
  X(clEnqueueCopyBufferToImage) \
  X(clEnqueueCopyImage) \
  X(clEnqueueCopyImageToBuffer) \
  X(clEnqueueFillBuffer) \
  X(clEnqueueFillImage) \
  X(clEnqueueMapBuffer) \
  X(clEnqueueMapImage) \
  X(clEnqueueMarker) \
  X(clEnqueueMarkerWithWaitList) \
  X(clEnqueueMigrateMemObjects) \
  X(clEnqueueNDRangeKernel) \
  X(clEnqueueNativeKernel) \
  X(clEnqueueReadBuffer) \
  X(clEnqueueReadBufferRect) \
  X(clEnqueueReadImage) \
  X(clEnqueueSVMMap) \
  X(clEnqueueSVMMemFill) \
  X(clEnqueueSVMMemcpy) \
  X(clEnqueueSVMMigrateMem) \
  X(clEnqueueSVMUnmap) \
  X(clEnqueueTask) \
  X(clEnqueueUnmapMemObject) \
  X(clEnqueueWaitForEvents) \
  X(clEnqueueWriteBuffer) \
  X(clEnqueueWriteBufferRect) \
  X(clEnqueueWriteImage) \
  X(clFinish) \
  X(clFlush) \
  X(clGetCommandQueueInfo) \
  X(clGetEventInfo) \
  X(clGetEventProfilingInfo) \
  X(clGetExtensionFunctionAddress) \
  X(clGetExtensionFunctionAddressForPlatform) \
  X(clLinkProgram) \
  X(clReleaseCommandQueue) \
  X(clReleaseContext) \
  X(clReleaseEvent) \
  X(clReleaseMemObject) \
  X(clReleaseProgram) \
  X(clRetainCommandQueue) \
  X(clRetainEvent) \
  X(clRetainMemObject) \
  X(clSVMAlloc) \
  X(clSVMFree) \
  X(clSetContextDestructorCallback) \
  X(clSetEventCallback) \
  X(clSetMemObjectDestructorCallback) \
  X(clWaitForEvents)

#define KERNLAP_OPENCL_CALLED(X) \
  X(clGetContextInfo) \
  X(clGetDeviceAndHostTimer) \
  X(clGetDeviceIDs) \
  X(clGetDeviceInfo) \
  X(clGetImageInfo) \
  X(clGetKernelInfo) \
  X(clGetMemObjectInfo) \
  X(clGetPlatformIDs) \
  X(clGetPlatformInfo)
// clang-format on

/// The name of an "extension function" that only the layer knows. Looking it up tells whether a
/// library's calls pass through the layer.
inline constexpr const char* kernlap_opencl_probe = "kernlap_layer_is_here";

/// For the preload: the table through which to call a library that has not loaded the layer.
extern "C" [[gnu::visibility("default")]] const cl_icd_dispatch* kernlap_opencl_wrap(
    const cl_icd_dispatch* library, bool is_icd_loader);
/// Whether the program's OpenCL calls pass through the layer.
extern "C" [[gnu::visibility("default")]] bool kernlap_opencl_is_active();
