#include "src/cli/help.h"

#include <ctype.h>
#include <hyla.h>
#include <string.h>

/* An entry with no setting is the heading of a group. */
static const struct {
    const char *setting, *description;
} ENTRIES[] = {
    {NULL, "Common settings"},
    {"HYLA_REPORT", "Prints at exit which calls were offloaded, and why others were not. A file "
                    "gets JSON."},
    {"HYLA_DEVICES", "Selects the GPUs."},
    {"HYLA_DEVICE_MEMORY", "Limits the memory used on each GPU. Larger matrices run out of core."},
    {"HYLA_OFFLOAD",
     "Decides which calls run on the GPUs: by default, those predicted to be faster."},
    {"HYLA_NUM_THREADS", "Limits the host threads of each kernel, instead of OMP_NUM_THREADS."},
    {"HYLA_REPRODUCIBLE", "Gives the same bits in every run. Off allows timing-dependent choices."},
    {"HYLA_EMULATE", "Computes large double-precision products on the INT8 tensor cores."},
    {"HYLA_HOST_BLAS", "Selects the BLAS and LAPACK library for Hyla's work on the host."},

    {NULL, "Tuning"},
    {"HYLA_PROFILE", "Selects the measurements of `hyla tune` that the cost model uses."},
    {"HYLA_NB", "Sets the width of the block columns."},
    {"HYLA_PANEL", "Selects where the panels of a factorization are factored."},
    {"HYLA_PEER_COPY", "Allows direct copies between GPUs."},
    {"HYLA_TRACE", "Writes a timeline of the tasks, for Perfetto."},

    {NULL, "MPI and remote devices"},
    {"HYLA_TRANSPORT", "Selects how matrices move between MPI ranks."},
    {"HYLA_GRID_PANEL", "Selects how LU's panels are factored on a process grid."},
    {"HYLA_REMOTE_SHELL", "Starts `hyla serve` on the host of a remote device."},
    {"HYLA_REMOTE_TIMEOUT", "Sets the time after which a silent remote device counts as lost."},

    {NULL, "For testing Hyla"},
    {"HYLA_EMU_SEED", "Seeds random delays in the queues of the emulated device, emu."},
    {"HYLA_EMU_FAIL", "Injects a failure into emu."},
};

void format_setting_flag(const char *setting, char flag[MAX_FLAG_LENGTH])
{
    snprintf(flag, MAX_FLAG_LENGTH, "--%s", setting + strlen("HYLA_"));
    for (char *c = flag; *c; c++)
        *c = (char)(*c == '_' ? '-' : tolower(*c));
}

void print_settings_help(FILE *file, bool as_flags)
{
    for (size_t i = 0; i < sizeof ENTRIES / sizeof *ENTRIES; i++) {
        const char *setting = ENTRIES[i].setting;
        if (!setting) {
            fprintf(file, "\n%s:\n", ENTRIES[i].description);
            continue;
        }
        char flag[MAX_FLAG_LENGTH];
        format_setting_flag(setting, flag);
        fprintf(file, "  %-19s %s\n      %s\n", as_flags ? flag : setting, hyla_accepts(setting),
                ENTRIES[i].description);
    }
}
