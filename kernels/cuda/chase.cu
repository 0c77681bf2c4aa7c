/* Bulge chasing in one cooperative kernel. The band is stationary, and the sweeps are pipelined
   through the thread blocks.

   Step t of every sweep belongs to one thread block, which holds that step's window in registers:
   the diagonal block D, and the block B to its left. From one sweep to the next, the window slides
   down the diagonal by one. Rows and columns are stored in slots modulo the bandwidth, so no
   element moves within a window: the first row is sent to the previous window, and the first row of
   the next window replaces it. Reflectors are sent in the opposite direction.

   For a Hermitian band, each reflector is applied to both sides of D. A BIDIAGONAL chase applies it
   from the left, and then generates a second reflector that annihilates D's first row. */
#include "kernels/cuda/access.cuh"
#include "kernels/cuda/message.cuh"
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/reflector.cuh"

namespace hyla
{
namespace
{

constexpr int SLOTS = 64, WARPS = 8, THREADS = 32 * WARPS;
/* per thread, of B and of D */
constexpr int THREAD_ROWS = SLOTS / 32, THREAD_COLS = SLOTS / WARPS;

template <class T> constexpr int BLOCKS_PER_SM = sizeof(T) == 16 ? 1 : 2;

template <class T> struct Chase {
    Matrix<T> band, reflectors; /* `band` starts at the row that stores the diagonal */
    bool keeps_reflectors;
    int n, b, sweeps;
    /* For each window, the reflector that it receives and the row that it sends. */
    ElementMessage<T> *message_buffer;
    T *spill_buffer; /* for windows that share a thread block */
};

template <class T, bool BIDIAGONAL> class Window
{
    struct Shared {
        T from_above[SLOTS], from_below[SLOTS + 1];
        T partial[WARPS][SLOTS], column[SLOTS];
        T products[2][SLOTS]; /* tau B^H v and tau D^H v */
        T line[SLOTS];        /* v, or the conjugate of a BIDIAGONAL D's first row */
    };

    const Chase<T> &x;
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int t, sweep, top;
    int lead, last; /* the slots of the first and last rows and columns */
    T B[THREAD_ROWS][THREAD_COLS], D[THREAD_ROWS][THREAD_COLS];

    INLINE static Shared &shared()
    {
        __shared__ Shared memory;
        return memory;
    }

    /* Calls visit(row slot, column slot, element of B, element of D) for this thread's elements. */
    template <class Visit> INLINE void for_each_element(Visit visit)
    {
#pragma unroll
        for (int j = 0; j < THREAD_COLS; j++)
#pragma unroll
            for (int i = 0; i < THREAD_ROWS; i++)
                visit(lane + 32 * i, warp + WARPS * j, B[i][j], D[i][j]);
    }

    /* The compiler would turn a comparison with the loop index into a dynamic array index, and so
       move the window from registers to local memory. Testing a bit mask prevents that. */
    template <class Visit> INLINE void for_each_in_column(int slot, Visit visit)
    {
        const unsigned mask = 1u << slot / WARPS;
        if (warp == slot % WARPS)
#pragma unroll
            for (int j = 0; j < THREAD_COLS; j++)
                if (mask & 1u << j)
#pragma unroll
                    for (int i = 0; i < THREAD_ROWS; i++)
                        visit(lane + 32 * i, B[i][j], D[i][j]);
    }

    template <class Visit> INLINE void for_each_in_row(int slot, Visit visit)
    {
        const unsigned mask = lane == slot % 32 ? 1u << slot / 32 : 0;
#pragma unroll
        for (int i = 0; i < THREAD_ROWS; i++)
            if (mask & 1u << i)
#pragma unroll
                for (int j = 0; j < THREAD_COLS; j++)
                    visit(warp + WARPS * j, B[i][j], D[i][j]);
    }

    INLINE int get_slot_offset(int slot) const
    {
        return slot >= lead ? slot - lead : slot - lead + x.b;
    }

    INLINE T &get_element(int i, int j) const
    {
        return x.band(i - j, j);
    }

    INLINE ElementMessage<T> *get_reflector_messages(int window) const
    {
        return x.message_buffer + int64_t(window) * (2 * x.b + 1);
    }

    INLINE ElementMessage<T> *get_row_messages(int window) const
    {
        return get_reflector_messages(window) + x.b;
    }

    /* Receives the reflector of window t - 1 and the row of window t + 1. Neither sender can
       overwrite its messages early, because its next step needs this step's output. */
    INLINE void receive() const
    {
        const int slot = threadIdx.x % (THREADS / 2);
        if (threadIdx.x < SLOTS)
            shared().from_above[slot] =
                t > 0 && slot < x.b ? get_reflector_messages(t)[slot].wait_for_sequence(sweep + 1)
                                    : T();
        if (threadIdx.x >= THREADS / 2 && slot <= SLOTS)
            shared().from_below[slot] =
                sweep > 0 && top + x.b <= x.n && (slot < x.b || slot == SLOTS)
                    ? get_row_messages(t + 1)[min(slot, x.b)].wait_for_sequence(sweep)
                    : T();
        __syncthreads();
    }

    INLINE void slide_window()
    {
        const T *row = shared().from_below;
        for_each_in_column(last, [&](int r, T &b, T &d) {
            b = d;
            d = BIDIAGONAL ? T() : conjugate(row[r]);
        });
        for_each_in_row(last, [&](int c, T &b, T &d) {
            b = c == last ? row[c] : T();
            d = row[c == last ? SLOTS : c];
        });
    }

    INLINE T get_previous_v(int slot) const
    {
        return slot == lead ? make_number<T>(1) : shared().from_above[slot];
    }

    /* Sets `sums` to `factor` times the sum of the warps' partial products. Begins with a block
       barrier. */
    INLINE void add_partial_sums(T factor, T (&sums)[THREAD_ROWS]) const
    {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < THREAD_ROWS; i++) {
            const auto get_partial = [&](int w) { return shared().partial[w][lane + 32 * i]; };
            static_assert(WARPS == 8);
            sums[i] =
                factor * (((get_partial(0) + get_partial(1)) + (get_partial(2) + get_partial(3))) +
                          ((get_partial(4) + get_partial(5)) + (get_partial(6) + get_partial(7))));
        }
    }

    /* Stores the warp's partial product of X and a vector, whose entry for the warp's column j is
       get_entry(j). */
    template <class GetEntry>
    INLINE void multiply(const T (&X)[THREAD_ROWS][THREAD_COLS], GetEntry get_entry) const
    {
#pragma unroll
        for (int i = 0; i < THREAD_ROWS; i++) {
            T sum = T();
#pragma unroll
            for (int j = 0; j < THREAD_COLS; j++)
                sum = multiply_add(X[i][j], get_entry(j), sum);
            shared().partial[warp][lane + 32 * i] = sum;
        }
    }

    /* The previous step's reflector adds `update` v^H to B. Computes `update`, and in `column` the
       updated column of B in slot `cleared`. */
    INLINE void multiply_from_right(int cleared, T (&update)[THREAD_ROWS], T (&column)[THREAD_ROWS])
    {
        multiply(B, [&](int j) { return get_previous_v(warp + WARPS * j); });
        for_each_in_column(cleared, [&](int r, T &b, T &) { shared().column[r] = b; });
        add_partial_sums(-shared().from_above[lead], update);
#pragma unroll
        for (int i = 0; i < THREAD_ROWS; i++)
            column[i] = shared().column[lane + 32 * i] + update[i];
    }

    /* Every warp computes the reflector redundantly. `column` is overwritten with v. */
    INLINE Reflector<T> generate_reflector(T (&column)[THREAD_ROWS]) const
    {
        using R = Real<T>;
        constexpr R SAFE_MIN = MIN_NORMAL<T> / EPSILON<T> / EPSILON<T>;
        T alpha;
        R squares;
        const auto compute_sums = [&] {
            alpha = read_lane(select_value(lead < 32, column[0], column[1]), lead % 32);
            squares = warp_reduce((lane == lead ? 0 : compute_abs_squared(column[0])) +
                                      (lane + 32 == lead ? 0 : compute_abs_squared(column[1])),
                                  Sum());
        };
        compute_sums();
        R unscale = 1;
        if (const R squared_norm = squares + compute_abs_squared(alpha);
            squared_norm < SAFE_MIN || squared_norm > 1 / SAFE_MIN) {
            const int exponent = warp_reduce_max(
                max(get_scaling_exponent(column[0]), get_scaling_exponent(column[1])));
            unscale = make_power_of_two<R>(exponent);
            for (T &entry : column)
                entry = entry * make_power_of_two<R>(-exponent);
            compute_sums();
        }
        Reflector<T> H(alpha, squares);
        H.beta *= unscale;
#pragma unroll
        for (int i = 0; i < THREAD_ROWS; i++)
            column[i] = lane + 32 * i == lead ? make_number<T>(1) : column[i] * H.v_scale;
        return H;
    }

    /* Sends the reflector to the next window, stores it in x.reflectors, and copies v to shared
       memory, with two warps for each of the three. `side` is 1 for a BIDIAGONAL chase's second
       reflector. */
    INLINE void publish_reflector(int side, T tau, const T (&v)[THREAD_ROWS]) const
    {
        const int slot = lane + 32 * (warp % THREAD_ROWS), row = top + get_slot_offset(slot);
        const T entry = select_value(warp % THREAD_ROWS, v[1], v[0]),
                stored = slot == lead ? tau : entry;
        if (warp / THREAD_ROWS == 0 && slot < x.b && top + x.b < x.n && side == BIDIAGONAL)
            get_reflector_messages(t + 1)[slot].post(stored, 0, sweep + 1);
        if (warp / THREAD_ROWS == 1 && slot < x.b && row < x.n && x.keeps_reflectors)
            x.reflectors(row, side * x.sweeps + sweep) = stored;
        if (warp / THREAD_ROWS == 2 && !BIDIAGONAL)
            shared().line[slot] = entry;
    }

    /* B = H^H (B + update v^H), with the previous step's v. D = H^H D H, or H^H D if BIDIAGONAL. */
    INLINE void apply_reflector(T tau, const T (&v)[THREAD_ROWS], const T (&update)[THREAD_ROWS])
    {
        T sums[2 * THREAD_COLS] = {};
#pragma unroll
        for (int j = 0; j < THREAD_COLS; j++)
#pragma unroll
            for (int i = 0; i < THREAD_ROWS; i++) {
                B[i][j] =
                    multiply_add(update[i], conjugate(get_previous_v(warp + WARPS * j)), B[i][j]);
                sums[j] = multiply_add(conjugate(B[i][j]), v[i], sums[j]);
                sums[THREAD_COLS + j] =
                    multiply_add(conjugate(D[i][j]), v[i], sums[THREAD_COLS + j]);
            }
        const T *y = shared().products[0], *w = shared().products[1];
        shared().products[lane / 16][warp + WARPS * (lane % 16 / 2)] = tau * warp_reduce_sums(sums);
        if (BIDIAGONAL)
            for_each_in_row(lead, [&](int c, T &, T &d) { shared().line[c] = conjugate(d); });
        __syncthreads();

        const Real<T> correction =
            BIDIAGONAL ? 0
                       : warp_reduce(real(conjugate(tau) * (conjugate(v[0]) * w[lane] +
                                                            conjugate(v[1]) * w[lane + 32])),
                                     Sum());
#pragma unroll
        for (int i = 0; i < THREAD_ROWS; i++) {
            const T left = v[i] * correction - w[lane + 32 * i];
#pragma unroll
            for (int j = 0; j < THREAD_COLS; j++) {
                const int c = warp + WARPS * j;
                B[i][j] = multiply_add(-v[i], conjugate(y[c]), B[i][j]);
                D[i][j] = multiply_add(-v[i], conjugate(w[c]), D[i][j]);
                if (!BIDIAGONAL)
                    D[i][j] = multiply_add(left, conjugate(shared().line[c]), D[i][j]);
            }
        }
    }

    /* Sends the first row to the previous window or, if t = 0, stores it in the band as the result.
       get_corner maps D(0,0) to its final value. */
    template <class GetCorner> INLINE void send_first_row(T beta, GetCorner get_corner)
    {
        for_each_in_row(lead, [&](int c, T &b, T &d) {
            if (t > 0 && c < x.b)
                get_row_messages(t)[c].post(c == lead ? beta : b, 0, sweep + 1);
            if (t > 0 && c == lead)
                get_row_messages(t)[x.b].post(make_number<T>(get_corner(d)), 0, sweep + 1);
            if (t == 0 && c == lead) {
                get_element(top, sweep) = beta;
                get_element(top, top) = make_number<T>(get_corner(d));
            }
        });
    }

    /* D = D G, where the reflector G annihilates all but one entry of D's first row. */
    INLINE void clear_first_row(T beta)
    {
        T u[THREAD_ROWS], u_entries[THREAD_COLS], update[THREAD_ROWS];
#pragma unroll
        for (int i = 0; i < THREAD_ROWS; i++)
            u[i] = shared().line[lane + 32 * i] - shared().products[1][lane + 32 * i];
        const Reflector<T> G = generate_reflector(u);
        publish_reflector(1, G.tau, u);
        send_first_row(beta, [&](T) { return G.beta; });
#pragma unroll
        for (int j = 0; j < THREAD_COLS; j++)
            u_entries[j] = read_lane(u[j * WARPS / 32], (warp + WARPS * j) % 32);
        multiply(D, [&](int j) { return u_entries[j]; });
        add_partial_sums(-G.tau, update);
#pragma unroll
        for (int j = 0; j < THREAD_COLS; j++)
#pragma unroll
            for (int i = 0; i < THREAD_ROWS; i++)
                D[i][j] = multiply_add(update[i], conjugate(u_entries[j]), D[i][j]);
        for_each_in_row(lead,
                        [&](int c, T &, T &d) { d = c == lead ? make_number<T>(G.beta) : T(); });
    }

  public:
    INLINE explicit Window(const Chase<T> &chase) : x(chase)
    {
    }

    INLINE void select_step(int window, int sweep_index)
    {
        t = window;
        sweep = sweep_index;
        top = sweep + 1 + t * x.b;
        lead = sweep % x.b;
        last = (lead > 0 ? lead : x.b) - 1;
    }

    /* Loads the window for sweep 0, in which the slots are in natural order. */
    INLINE void load()
    {
        for_each_element([&](int r, int c, T &b, T &d) {
            const bool exists = max(r, c) < x.b;
            b = load_if(exists && top + r < x.n && top - x.b + c >= 0,
                        get_element(top + r, top - x.b + c));
            const bool mirrored = !BIDIAGONAL && r < c;
            d = load_if(exists && top + max(r, c) < x.n,
                        get_element(top + (mirrored ? c : r), top + (mirrored ? r : c)));
            d = mirrored ? conjugate(d) : d;
        });
    }

    /* Stores the window, and zeroes the band below B and to the right of D. */
    INLINE void store()
    {
        for_each_element([&](int r, int c, T &b, T &d) {
            const bool exists = max(r, c) < x.b;
            const int i = top + get_slot_offset(r), j = top + get_slot_offset(c);
            store_if(exists && max(i, j) < x.n && (BIDIAGONAL || i >= j), get_element(i, j),
                     i == j && !BIDIAGONAL ? make_number<T>(real(d)) : d);
            store_if(exists && BIDIAGONAL && j + x.b < x.n && i > j, get_element(i, j + x.b), T());
            store_if(exists && i < x.n && t > 0, get_element(i, j - x.b), b);
            store_if(exists && i + x.b < x.n && i < j && t > 0, get_element(i + x.b, j - x.b), T());
        });
    }

    template <bool SPILL> INLINE void spill_or_reload(int window)
    {
        T *window_data = x.spill_buffer + 2 * int64_t(window) * x.b * x.b;
        for_each_element([&](int r, int c, T &b, T &d) {
            const bool exists = max(r, c) < x.b;
            T *address = window_data + r + 2 * x.b * c;
            if (SPILL) {
                store_if(exists, address[0], b);
                store_if(exists, address[x.b], d);
            } else {
                b = load_if(exists, address[0]);
                d = load_if(exists, address[x.b]);
            }
        });
    }

    INLINE void run_step()
    {
        const int cleared = t > 0 ? lead : last;
        T update[THREAD_ROWS], v[THREAD_ROWS];
        receive();
        if (sweep > 0)
            slide_window();
        multiply_from_right(cleared, update, v);
        const Reflector<T> H = generate_reflector(v);
        publish_reflector(0, H.tau, v);
        apply_reflector(H.tau, v, update);
        if (BIDIAGONAL)
            clear_first_row(make_number<T>(H.beta));
        else
            send_first_row(make_number<T>(H.beta), [](T d) { return real(d); });
        for_each_in_column(cleared,
                           [&](int r, T &b, T &) { b = r == lead ? make_number<T>(H.beta) : T(); });
    }
};

/* Step t of sweep s depends only on steps with a smaller 2 s + t. If there are more windows than
   thread blocks, each block runs its steps in that order, which rules out deadlock. */
template <class T, bool BIDIAGONAL>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM<T>)
    run_chase_steps(const __grid_constant__ Chase<T> x)
{
    Window<T, BIDIAGONAL> window(x);
    const int blocks = gridDim.x, sweep_delay = blocks / 2,
              windows_per_block = (x.n - 2) / x.b / blocks + 1;
    for (int round = 0, loaded_window = -1;
         round < x.sweeps + (windows_per_block - 1) * sweep_delay; round++) {
        for (int local_window = 0; local_window < windows_per_block; local_window++) {
            const int t = blockIdx.x + local_window * blocks,
                      sweep = round - local_window * sweep_delay;
            if (sweep < 0 || sweep >= x.sweeps || sweep + 1 + t * x.b >= x.n)
                continue;
            if (loaded_window != t && loaded_window >= 0)
                window.template spill_or_reload<true>(loaded_window);
            window.select_step(t, sweep);
            if (sweep == 0)
                window.load();
            else if (loaded_window != t)
                window.template spill_or_reload<false>(t);
            loaded_window = t;
            window.run_step();
            if (sweep == x.sweeps - 1)
                window.store();
        }
    }
}

template <class T>
void launch_chase(Queue *queue, bool bidiagonal, int sweeps, Block band, Block reflectors,
                  Block work)
{
    const int64_t n = band.cols, b = band.rows / (bidiagonal ? 3 : 2), windows = ceil_div(n - 1, b);
    const int64_t max_blocks = BLOCKS_PER_SM<T> * queue->context->multiprocessors / 2 * 2;
    ElementMessage<T> *message_buffer = get_aligned_workspace<ElementMessage<T>>(work),
                      *end = message_buffer + windows * (2 * b + 1);
    check_result(cudaMemsetAsync(message_buffer, 0, (end - message_buffer) * sizeof *message_buffer,
                                 queue->stream),
                 "clearing mail");
    Launch shape(min64(windows, max_blocks), THREADS);
    shape.mode = Launch::COOPERATIVE;
    launch_kernel(queue, shape, bidiagonal ? run_chase_steps<T, true> : run_chase_steps<T, false>,
                  {get_sub_block(band, bidiagonal ? b : 0, 0, 2 * b, n), reflectors,
                   reflectors.buffer != nullptr, int(n), int(b), sweeps, message_buffer,
                   reinterpret_cast<T *>(end)});
}

} // namespace

/* Each window needs its own size, plus up to four elements for each of its messages. */
int64_t get_chase_workspace_size(int64_t rows, int64_t cols)
{
    return (rows + 12) * (cols + rows) + 4;
}

void chase_bulges(Queue *queue, bool bidiagonal, int64_t sweeps, Block band, Block reflectors,
                  Block work)
{
    dispatch_by_type(band.type, [&](auto zero) {
        launch_chase<decltype(zero)>(queue, bidiagonal, int(sweeps), band, reflectors, work);
    });
}

} // namespace hyla
