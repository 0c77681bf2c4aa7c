/* Tests peer-to-peer copies between GPUs, which transfer no data or hang behind some IOMMUs and
   PCIe switches. */
#ifndef SRC_MACHINE_PEER_COPIES_H
#define SRC_MACHINE_PEER_COPIES_H

#include "src/machine/machine.h"

/* Tests each ordered pair of devices with peer access. If a copy fails or times out, sets
   no_peer_copies on the destination device, whose copies then go through the host. */
void test_peer_copies(const struct machine *machine);

#endif
