/* hyla run: runs a program with the standard BLAS and LAPACK symbols redirected to Hyla. */
#include "src/api/standard/loader.h"
#include "src/cli/commands.h"
#include "src/cli/help.h"
#include "src/cli/program.h"
#include "src/machine/origin.h"

#include <errno.h>
#include <hyla.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SETTINGS = 64 };

void print_run_help(void)
{
    puts("\n  --numpy\n"
         "      Replaces numpy.linalg's functions with Hyla's, which avoids NumPy's copies.\n"
         "  --scalapack\n"
         "      Also offloads calls of ScaLAPACK: mpirun hyla run --scalapack PROGRAM.\n"
         "  --report, --report=FILE\n"
         "      Prints at exit each routine's calls, time and GFLOP/s, why calls stayed on the\n"
         "      host, and where the wall time went. FILE gets the same as JSON.\n\n"
         "The other flags change a setting. Write --nb=64 or --nb 64.");
    print_settings_help(stdout, true);
}

/* A relative path would resolve differently after the program changes its working directory. */
static bool is_relative_file(const char *setting, const char *value)
{
    const bool is_report = strcmp(setting, "HYLA_REPORT") == 0;
    const bool is_profile = strcmp(setting, "HYLA_PROFILE") == 0;
    if (!is_report && !is_profile && strcmp(setting, "HYLA_TRACE") != 0)
        return false;
    return *value && *value != '/' && strcmp(value, "off") != 0 && strcmp(value, "0") != 0 &&
           !(is_report && strcmp(value, "1") == 0) && !(is_profile && strcmp(value, "auto") == 0);
}

static bool export_setting(const char *setting, const char *value)
{
    char directory[PATH_MAX], normalized[PATH_MAX], path[2 * PATH_MAX];
    if (hyla_set(setting, value) == 0 && hyla_get(setting, normalized, sizeof normalized) == 0) {
        const bool relative =
            is_relative_file(setting, normalized) && getcwd(directory, sizeof directory);
        snprintf(path, sizeof path, "%s%s%s", relative ? directory : "", relative ? "/" : "",
                 normalized);
        if (hyla_set(setting, path) == 0 && setenv(setting, path, 1) == 0)
            return true;
    }
    char flag[MAX_FLAG_LENGTH];
    format_setting_flag(setting, flag);
    fprintf(stderr, "hyla: %s=%.60s is not understood; it accepts %s\n", flag, value,
            hyla_accepts(setting));
    return false;
}

/* Returns the program and its arguments, or NULL after printing an error. */
static char **parse_run_flags(int argc, char **argv, const char **library, bool *numpy)
{
    char names[MAX_SETTINGS][MAX_FLAG_LENGTH];
    struct option options[MAX_SETTINGS + 3] = {{0}};
    int count = 0;
    for (const char *setting; count < MAX_SETTINGS && (setting = hyla_setting_name(count));
         count++) {
        format_setting_flag(setting, names[count]);
        options[count].name = names[count] + strlen("--");
        options[count].has_arg =
            strcmp(setting, "HYLA_REPORT") == 0 ? optional_argument : required_argument;
    }
    options[count].name = "scalapack";
    options[count + 1].name = "numpy";

    struct flag_parser flags = {argc, argv, .options = options};
    for (int i; (i = parse_next_flag(&flags)) != FLAGS_OPERAND;) {
        if (i == FLAGS_END)
            exit_with_usage_error("no program after", "run");
        if (i == count)
            *library = HYLA_SCALAPACK_SONAME; /* which depends on libhyla_lapack */
        else if (i == count + 1)
            *numpy = true;
        else if (!export_setting(hyla_setting_name(i), flags.value ? flags.value : "1"))
            return NULL;
    }
    return argv + flags.next_index - 1;
}

/* Prepends the path of Hyla's `file` to the environment `variable`. Fails if the path contains any
   of the `separators`. A BLAS that is already preloaded then gets the calls that Hyla forwards. */
static bool prepend_to_path_variable(const char *variable, const char *file, const char *separators)
{
    char path[PATH_MAX], *list = NULL;
    snprintf(path, sizeof path, "%s", file);
    if (!get_sibling_path(hyla_version(), file, path) || access(path, R_OK) != 0) {
        fprintf(stderr, "hyla: cannot read %s\n", path);
        return false;
    }
    if (strpbrk(path, separators)) {
        fprintf(stderr, "hyla: %s cannot name '%s', which has a blank or a colon\n", variable,
                path);
        return false;
    }
    const char *old_value = getenv(variable);
    if (asprintf(&list, "%s%s%s", path, old_value && *old_value ? ":" : "",
                 old_value ? old_value : "") < 0)
        list = NULL;
    const bool is_set = list && setenv(variable, list, 1) == 0;
    if (!is_set)
        fprintf(stderr, "hyla: cannot set %s: %s\n", variable, strerror(errno));
    free(list);
    return is_set;
}

/* Julia opens its BLAS by handle, which bypasses LD_PRELOAD, so a flag makes it load hyla.jl. The
   flag goes after juliaup's +CHANNEL. Overwrites program[-1], and returns the new start of the
   arguments. */
static char **add_julia_load_flag(char **program)
{
    static char flag[sizeof "--load=" + PATH_MAX];
    char path[PATH_MAX];
    if (strcmp(basename(program[0]), "julia") != 0 ||
        !get_sibling_path(hyla_version(), "hyla/hyla.jl", path))
        return program;
    snprintf(flag, sizeof flag, "--load=%s", path);
    const size_t leading_count = program[1] && *program[1] == '+' ? 2 : 1;
    memmove(program - 1, program, leading_count * sizeof *program);
    program[leading_count - 1] = flag;
    return program - 1;
}

/* The program's first intercepted call creates `path`, inside this process's temporary
   `directory`. */
struct marker {
    char directory[PATH_MAX], path[PATH_MAX + 8];
};

/* Returns false if an enclosing `hyla run` has a marker already, or if the marker cannot be set
   up. */
static bool open_marker(struct marker *marker)
{
    const char *temporary_directory = getenv("TMPDIR");
    snprintf(marker->directory, sizeof marker->directory, "%s/hyla-run-XXXXXX",
             temporary_directory && *temporary_directory == '/' ? temporary_directory : P_tmpdir);
    if (getenv(MARKER_VARIABLE) || !mkdtemp(marker->directory))
        return false;
    snprintf(marker->path, sizeof marker->path, "%s/called", marker->directory);
    if (setenv(MARKER_VARIABLE, marker->path, 1) == 0)
        return true;
    rmdir(marker->directory);
    return false;
}

/* Removes the marker. Returns whether a call was intercepted. */
static bool close_marker(const struct marker *marker)
{
    const bool was_called = rmdir(marker->path) == 0;
    /* If the directory has been deleted, the result is unknown, so assume a call. */
    return rmdir(marker->directory) != 0 || was_called;
}

/* In `--report out.json PROGRAM`, the file name would be parsed as the program. */
static void explain_report_operand(const char *operand)
{
    fprintf(stderr, "hyla: --report takes its file name after '=': write --report=%s\n", operand);
}

static bool has_json_suffix(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && strcasecmp(suffix, ".json") == 0;
}

int run_program_command(int argc, char **argv)
{
    const char *library = HYLA_LAPACK_SONAME;
    bool numpy = false;
    char **program = parse_run_flags(argc, argv, &library, &numpy);
    if (!program)
        return EXIT_USAGE;
    const bool follows_report_flag = strcmp(program[-1], "--report") == 0;
    if (follows_report_flag && has_json_suffix(program[0])) {
        explain_report_operand(program[0]);
        return EXIT_USAGE;
    }
    if (!prepend_to_path_variable("LD_PRELOAD", library, " :") ||
        (numpy && !prepend_to_path_variable("PYTHONPATH", "hyla/python/site", ":")))
        return EXIT_CANNOT_RUN;
    program = add_julia_load_flag(program);
    struct marker marker;
    /* hyla.linalg's calls create no marker */
    const bool has_marker = !numpy && open_marker(&marker);
    const struct program_exit result = run_program(program);
    if (!result.has_started && follows_report_flag && program[1])
        explain_report_operand(program[0]);
    if (has_marker && !close_marker(&marker) && result.has_started && !result.signal)
        fprintf(stderr, "hyla: no call was intercepted: %s %s\n", program[0],
                explain_missing_interception(program[0]));
    return propagate_exit(result);
}
