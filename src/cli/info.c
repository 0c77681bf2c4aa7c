/* hyla info: prints the host, back ends and devices that the library finds. */
#include "src/cli/commands.h"

#include <hyla.h>
#include <stdio.h>
#include <stdlib.h>

int run_info_command(int argc, char **argv)
{
    if (argc > 1)
        exit_with_usage_error("unexpected argument", argv[1]);
    for (size_t size = 4096;;) {
        char *text = malloc(size);
        if (!text) {
            fprintf(stderr, "hyla: %s\n", hyla_strerror(HYLA_ERROR_NO_MEMORY));
            return EXIT_FAILURE;
        }
        const size_t length = hyla_describe(text, size);
        if (length < size)
            fputs(text, stdout);
        free(text);
        /* The command fails if the host BLAS or a device named in HYLA_DEVICES is unavailable. */
        if (length < size)
            return hyla_start() < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
        size = 2 * length;
    }
}
