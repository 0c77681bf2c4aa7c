/* Drains remote devices when their server requests it. A background thread does this, because the
   program may be blocked while an open graph holds its matrices. */
#ifndef SRC_MACHINE_DRAIN_H
#define SRC_MACHINE_DRAIN_H

/* Registers `drain_graphs`, which migrates the program's graphs off draining devices as far as it
   can without waiting for the program. The background thread calls it every 10 ms until no draining
   device is in use. */
void register_drain_handler(void (*drain_graphs)(void));

#endif
