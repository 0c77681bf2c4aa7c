/* Device selection for HYLA_DEVICES=auto. */
#ifndef SRC_MACHINE_AUTOMATIC_H
#define SRC_MACHINE_AUTOMATIC_H

#include "src/machine/settings.h"

/* Fills `names` with the distinct GPUs of the node that are assigned to this process, and returns
   their count. Loads the back ends, and sets the CPU affinity that Hyla's helper threads use. */
int select_automatic_devices(struct device_name names[MAX_DEVICES]);

#endif
