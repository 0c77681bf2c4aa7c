/* A mock of NVIDIA's driver, as seen by a program with one idle context and one managed or pinned
   buffer. */
#ifndef TESTING_CUDA_MOCK_DRIVER_H
#define TESTING_CUDA_MOCK_DRIVER_H

#include <stdbool.h>

enum { MOCK_ELEMENTS = 64 };

extern struct mock_state {
    bool concurrent_managed_access; /* the attribute of every GPU; true by default */
    int capture_unsafe_call_count;  /* calls that would invalidate another thread's capture */
} mock_state;

/* Queues a kernel that fills the buffer with `value`, and that runs only at the next
   synchronization. Returns the buffer, which is then managed memory if `managed`, and otherwise
   pinned. */
double *mock_queue_fill(double value, bool managed);

#endif
