/* What the C and the C++ interface share. */
#ifndef KERNLAP_API_H
#define KERNLAP_API_H

#if !defined(_WIN32)
#define KERNLAP_API __attribute__((visibility("default")))
#elif defined(KERNLAP_BUILDING)
#define KERNLAP_API __declspec(dllexport)
#else
#define KERNLAP_API __declspec(dllimport)
#endif

/* The vendors' own names for a queue or stream, so that none of their headers is needed. */
struct _cl_command_queue;
struct CUstream_st;
struct ihipStream_t;

#endif
