/* What the C and the C++ interface share. */
#ifndef KERNLAP_API_H
#define KERNLAP_API_H

/* KERNLAP_LOCAL keeps a private member of an exported class out of the library's interface. */
#if defined(_WIN32)
#define KERNLAP_LOCAL
#else
#define KERNLAP_LOCAL __attribute__((visibility("hidden")))
#endif

#if !defined(_WIN32)
#define KERNLAP_API __attribute__((visibility("default")))
#elif defined(KERNLAP_BUILDING)
#define KERNLAP_API __declspec(dllexport)
#else
#define KERNLAP_API __declspec(dllimport)
#endif

/* The vendors' own names for a queue, an event or a stream, so that none of their headers is
   needed. */
struct _cl_command_queue;
struct _cl_event;
struct CUstream_st;
struct ihipStream_t;

/* Under these two macros, the vendor's header makes a null stream mean the calling thread's own.
   The library cannot see how its caller was compiled, so kernlap's headers pass that stream's
   handle, which is 2 for both vendors. */
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
static inline struct CUstream_st* kernlap_cuda_stream_or_per_thread(struct CUstream_st* stream) {
  return stream ? stream : (struct CUstream_st*)2;
}
#endif
#if defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
static inline struct ihipStream_t* kernlap_hip_stream_or_per_thread(struct ihipStream_t* stream) {
  return stream ? stream : (struct ihipStream_t*)2;
}
#endif

#endif
