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
struct VkCommandBuffer_T;

#endif
