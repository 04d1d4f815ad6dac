/* The set-up for the programs of this folder. The tests compile those themselves, in many ways, and
 * find the lines that they expect by the comments "AT name". */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define NOT_INLINED __attribute__((noinline))

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static const size_t one = 1;
/* Adding to it after a call keeps that from becoming a tail call. */
static volatile long errors;

#define LAUNCH() (errors += clEnqueueNDRangeKernel(queue, kernel, 1, 0, &one, 0, 0, 0, 0))

NOT_INLINED static void set_up(void) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, 0);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
  context = clCreateContext(0, 1, &device, 0, 0, 0);
  queue = clCreateCommandQueue(context, device, 0, 0);
  const char* source = "kernel void nothing() {}";
  cl_program program = clCreateProgramWithSource(context, 1, &source, 0, 0);
  errors += clBuildProgram(program, 0, 0, "", 0, 0); /* AT build */
  kernel = clCreateKernel(program, "nothing", 0);
}
