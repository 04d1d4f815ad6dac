/* Zones, timers and markers for C. <kernlap/kernlap.hpp> tells more of each. Times are nanoseconds.
 */
#ifndef KERNLAP_KERNLAP_H
#define KERNLAP_KERNLAP_H

#include <stdint.h>

#include "kernlap/api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These never fail, and any thread may call them. Names are copied. With KERNLAP_DISABLE defined,
   they compile to nothing. */

typedef uint32_t kernlap_zone;
typedef uint64_t kernlap_range;

#ifndef KERNLAP_DISABLE
/* Ending a zone also ends the zones still open inside it. In fibers, use a range instead. */
KERNLAP_API kernlap_zone kernlap_zone_begin(const char* name);
KERNLAP_API void kernlap_zone_end(kernlap_zone zone);
/* A range may end on any thread. */
KERNLAP_API kernlap_range kernlap_range_begin(const char* name);
KERNLAP_API void kernlap_range_end(kernlap_range range);
KERNLAP_API void kernlap_instant(const char* name);
KERNLAP_API void kernlap_counter(const char* name, double value);
KERNLAP_API void kernlap_name_thread(const char* name);
KERNLAP_API void kernlap_pause(void);
KERNLAP_API void kernlap_resume(void);
#else
#define kernlap_zone_begin(name) ((void)sizeof(name), (kernlap_zone)0)
#define kernlap_zone_end(zone) ((void)(zone))
#define kernlap_range_begin(name) ((void)sizeof(name), (kernlap_range)0)
#define kernlap_range_end(range) ((void)(range))
#define kernlap_instant(name) ((void)sizeof(name))
#define kernlap_counter(name, value) ((void)sizeof(name), (void)sizeof(value))
#define kernlap_name_thread(name) ((void)sizeof(name))
#define kernlap_pause() ((void)0)
#define kernlap_resume() ((void)0)
#endif

/* The functions below give KERNLAP_OK, or else leave their results alone. */
typedef enum { KERNLAP_OK = 0, KERNLAP_ERROR = 1 } kernlap_status;
/* Why this thread's latest failed call failed. Valid until its next one. */
KERNLAP_API const char* kernlap_last_error(void);

/* A place in a stream of work. Threads may share one. */
typedef struct kernlap_marker kernlap_marker;
KERNLAP_API kernlap_status kernlap_mark_cpu(kernlap_marker** marker);
/* On an out-of-order queue this is a barrier: later commands wait for all earlier ones. It can be
   measured only against markers of the same queue. */
KERNLAP_API kernlap_status kernlap_mark_opencl(struct _cl_command_queue* queue,
                                               kernlap_marker** marker);
/* The start and the end of a command, from its own event. They enqueue nothing, and can be measured
   against each other across the queues of one device. */
KERNLAP_API kernlap_status kernlap_mark_opencl_start_of(struct _cl_event* command,
                                                        kernlap_marker** marker);
KERNLAP_API kernlap_status kernlap_mark_opencl_end_of(struct _cl_event* command,
                                                      kernlap_marker** marker);
KERNLAP_API kernlap_status kernlap_mark_cuda(struct CUstream_st* stream, kernlap_marker** marker);
KERNLAP_API kernlap_status kernlap_mark_hip(struct ihipStream_t* stream, kernlap_marker** marker);
/* The command buffer must be in the recording state. <kernlap/vulkan.hpp> tells what else it needs.
 */
KERNLAP_API kernlap_status kernlap_mark_vulkan(struct VkCommandBuffer_T* commands,
                                               kernlap_marker** marker);
/* Blocks until the work before it is done. */
KERNLAP_API kernlap_status kernlap_marker_synchronize(const kernlap_marker* marker);
KERNLAP_API kernlap_status kernlap_marker_ready(const kernlap_marker* marker, int* ready);
/* Blocks for both. Negative if they are reversed. */
KERNLAP_API kernlap_status kernlap_marker_measure(const kernlap_marker* start,
                                                  const kernlap_marker* end, int64_t* ns);
KERNLAP_API void kernlap_marker_destroy(kernlap_marker* marker);

/* For one thread at a time. On an out-of-order OpenCL queue, its start and its stop are barriers.
 */
typedef struct kernlap_timer kernlap_timer;
KERNLAP_API kernlap_status kernlap_timer_create_cpu(kernlap_timer** timer);
KERNLAP_API kernlap_status kernlap_timer_create_opencl(struct _cl_command_queue* queue,
                                                       kernlap_timer** timer);
KERNLAP_API kernlap_status kernlap_timer_create_cuda(int device, struct CUstream_st* stream,
                                                     kernlap_timer** timer);
KERNLAP_API kernlap_status kernlap_timer_create_hip(int device, struct ihipStream_t* stream,
                                                    kernlap_timer** timer);
KERNLAP_API kernlap_status kernlap_timer_create_vulkan(struct VkCommandBuffer_T* commands,
                                                       kernlap_timer** timer);
KERNLAP_API kernlap_status kernlap_timer_start(kernlap_timer* timer);
/* Does not block. */
KERNLAP_API kernlap_status kernlap_timer_stop(kernlap_timer* timer);
/* Blocks until the timed work is done. */
KERNLAP_API kernlap_status kernlap_timer_elapsed(const kernlap_timer* timer, int64_t* ns);
KERNLAP_API void kernlap_timer_destroy(kernlap_timer* timer);

/* Where the vendor takes a null stream for the calling thread's own, so do these functions. The
   library cannot see how its caller was compiled, so it is given that stream's handle, which is 2
   for both vendors. */
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && !defined(KERNLAP_BUILDING)
static inline struct CUstream_st* kernlap_cuda_stream_or_per_thread(struct CUstream_st* stream) {
  return stream ? stream : (struct CUstream_st*)2;
}
#define kernlap_mark_cuda(stream, marker) \
  kernlap_mark_cuda(kernlap_cuda_stream_or_per_thread(stream), marker)
#define kernlap_timer_create_cuda(device, stream, timer) \
  kernlap_timer_create_cuda(device, kernlap_cuda_stream_or_per_thread(stream), timer)
#endif
#if defined(HIP_API_PER_THREAD_DEFAULT_STREAM) && !defined(KERNLAP_BUILDING)
static inline struct ihipStream_t* kernlap_hip_stream_or_per_thread(struct ihipStream_t* stream) {
  return stream ? stream : (struct ihipStream_t*)2;
}
#define kernlap_mark_hip(stream, marker) \
  kernlap_mark_hip(kernlap_hip_stream_or_per_thread(stream), marker)
#define kernlap_timer_create_hip(device, stream, timer) \
  kernlap_timer_create_hip(device, kernlap_hip_stream_or_per_thread(stream), timer)
#endif

#ifdef __cplusplus
}
#endif

#endif
