/* Short messages between the thread blocks of one kernel, through global memory and without a
   barrier. */
#ifndef KERNELS_CUDA_MESSAGE_CUH
#define KERNELS_CUDA_MESSAGE_CUH

#include "kernels/cuda/number.cuh"

#include <cstring>

namespace hyla
{

/* The payload is valid once `sequence` has the expected value. From CUDA 12.3 on, all 16 bytes are
   accessed atomically, with no fence. */
struct alignas(16) Message {
    uint64_t word;
    int number;
    uint32_t sequence;

    INLINE void post(uint64_t new_word, int new_number, uint32_t new_sequence)
    {
        asm volatile(
#if CUDART_VERSION >= 12030
            "{ .reg .b128 t; mov.b128 t, {%1, %2}; st.relaxed.gpu.global.b128 [%0], t; }"
#else
            "st.relaxed.gpu.global.b64 [%0], %1; st.release.gpu.global.b64 [%0 + 8], %2;"
#endif
            :
            : "l"(this), "l"(new_word), "l"(uint64_t(new_sequence) << 32 | unsigned(new_number))
            : "memory");
    }

    INLINE Message read() const
    {
        uint64_t first, second;
#if CUDART_VERSION >= 12030
        asm volatile("{ .reg .b128 t; ld.relaxed.gpu.global.b128 t, [%2]; mov.b128 {%0, %1}, t; }"
                     : "=l"(first), "=l"(second)
                     : "l"(this)
                     : "memory");
#else
        /* One statement per load: CUDA 12.0 rejects the early-clobber constraint "=&l". */
        asm volatile("ld.acquire.gpu.global.b64 %0, [%1 + 8];"
                     : "=l"(second)
                     : "l"(this)
                     : "memory");
        asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(first) : "l"(this) : "memory");
#endif
        return {first, int(second), uint32_t(second >> 32)};
    }

    INLINE Message wait_for_sequence(uint32_t expected) const
    {
        Message message;
        do
            message = read();
        while (message.sequence != expected);
        return message;
    }
};

/* The messages that carry one element of type T. */
template <class T> struct ElementMessage {
    static constexpr int WORDS = (sizeof(T) + 7) / 8;
    Message messages[WORDS];

    INLINE void post(T value, int number, uint32_t sequence)
    {
        uint64_t words[WORDS] = {};
        memcpy(words, &value, sizeof value);
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            messages[i].post(words[i], number, sequence);
    }

    INLINE ElementMessage read() const
    {
        ElementMessage copy;
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            copy.messages[i] = messages[i].read();
        return copy;
    }

    /* The next three functions apply to a local copy that `read` returned. */
    INLINE bool has_sequence(uint32_t sequence) const
    {
        return (messages[0].sequence == sequence) & (messages[WORDS - 1].sequence == sequence);
    }

    INLINE int number() const
    {
        return messages[0].number;
    }

    INLINE T value() const
    {
        const uint64_t words[2] = {messages[0].word, messages[WORDS - 1].word};
        T x;
        memcpy(&x, words, sizeof x);
        return x;
    }

    INLINE T wait_for_sequence(uint32_t sequence) const
    {
        ElementMessage copy;
        do
            copy = read();
        while (!copy.has_sequence(sequence));
        return copy.value();
    }
};

/* Reserves `count` consecutive sequence numbers that are not in the queue's message buffer, and
   returns the first. Clears the buffer when the counter would wrap. */
inline uint32_t reserve_sequences(Queue *queue, uint32_t count)
{
    if (queue->sequence_count > UINT32_MAX - count) {
        check_result(
            cudaMemsetAsync(queue->memory->message_buffer, 0, MESSAGE_BUFFER_BYTES, queue->stream),
            "clearing mail");
        queue->sequence_count = 0;
    }
    queue->sequence_count += count;
    return queue->sequence_count - count + 1;
}

} // namespace hyla

#endif
