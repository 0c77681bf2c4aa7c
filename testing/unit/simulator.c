/* Tests how the simulator shares a processor between two queues, and its wake-up latency for the
   host's cores. */
#include "kernels/sim/simulator.h"
#include "testing/unit/check.h"

#include <math.h>

/* Returns the simulated seconds when `count` queues each get one swap, which waits for 0.5 s and
   computes for 0.5 s. If `pause` is positive, each queue gets a second swap `pause` seconds after
   the first swaps have ended. */
static double simulate_swaps(bool is_host, int count, double latency, double pause)
{
    enum { ORDER = 1000 };
    struct device_model model = {.rates = {is_host, .latency = latency, .link = 1, .duplex = 1,
                                           .memory = 1, .contention = 1}};
    model.rates.seconds[TYPE_D][FAMILY_SWAP][TERM_BYTES] = 1.0 / (ORDER * (sizeof(double) * ORDER));
    const struct arguments swap = {.side = 'L',
                                   .a = {TYPE_INT, .rows = ORDER, .cols = 1},
                                   .c = {TYPE_D, .rows = ORDER, .cols = ORDER},
                                   .band = make_full_band()};
    const struct backend backend = simulator_make_backend(true);
    struct simulator simulator = {0};
    struct context *context = simulator_open(&simulator, &model);
    struct queue *queues[2] = {0};
    for (int i = 0; i < count; i++)
        CHECK(backend.open_queue(context, false, &queues[i]) == STATUS_OK);
    for (int round = 0; round < (pause > 0 ? 2 : 1); round++) {
        simulator_advance(&simulator, simulator.now + round * pause);
        for (int i = 0; i < count; i++)
            CHECK(backend.kernels.run[KERNEL_SWAP](queues[i], KERNEL_SWAP, &swap) == STATUS_OK);
        while (simulator_advance(&simulator, INFINITY))
            continue;
    }
    for (int i = 0; i < count; i++)
        backend.close_queue(queues[i]);
    backend.close(context);
    return simulator.now;
}

int main(void)
{
    CHECK(fabs(simulate_swaps(false, 1, 0, 0) - 1) < 1e-9);
    CHECK(fabs(simulate_swaps(true, 1, 0, 0) - 1) < 1e-9);
    CHECK(fabs(simulate_swaps(false, 2, 0, 0) - 1.5) < 1e-9);
    CHECK(fabs(simulate_swaps(true, 2, 0, 0) - 2) < 1e-9);
    /* The first swap incurs the full latency. The latency of the second is at most the pause. */
    CHECK(fabs(simulate_swaps(true, 1, 10, 0.25) - (11 + 0.25 + 1.25)) < 1e-9);
    CHECK(fabs(simulate_swaps(true, 1, 10, 20) - (11 + 20 + 11)) < 1e-9);
    return check_status();
}
