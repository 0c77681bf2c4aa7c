/* Tests the settings. The library does not export their parsed form, so their sources are compiled
   into the test. */
#include "src/machine/settings.c"          // NOLINT(bugprone-suspicious-include)
#include "src/machine/setting_values.c"    // NOLINT(bugprone-suspicious-include)
#include "src/machine/unknown_variables.c" // NOLINT(bugprone-suspicious-include)

#include "testing/common/random.h"
#include "testing/unit/child.h"

atomic_int requested_thread_count;

static struct settings set_and_read(const char *name, const char *value)
{
    struct settings settings;
    CHECK_EQUAL(hyla_set(name, value), 0);
    settings_read(&settings);
    return settings;
}

static const char *get_value_text(const char *name)
{
    static char value[VALUE_SIZE];
    CHECK_EQUAL(hyla_get(name, value, sizeof value), 0);
    return value;
}

static void expect_defaults(void)
{
    struct settings s;
    settings_read(&s);
    CHECK(s.devices.automatic && s.devices.count == 0 && s.devices.emu_seed == 0);
    CHECK(s.devices.emu_fault.kind == FAULT_NONE && s.devices.peer_copy);
    CHECK(s.offload == OFFLOAD_AUTO && s.panel == PANEL_AUTO && s.nb == 0 && s.device_memory == 0);
    CHECK(s.transport == TRANSPORT_AUTO && s.grid_panel == GRID_PANEL_AUTO);
    CHECK(s.reproducible && s.thread_count == 0 && requested_thread_count == 0);
    CHECK(!s.report[0] && !s.trace[0] && !settings_is_reporting());
    CHECK_TEXT(get_value_text("HYLA_NB"), "auto");
}

static void use_valid_environment(void)
{
    setenv("HYLA_NB", "48", 1);
    setenv("HYLA_OFFLOAD", "never", 1);
    setenv("HYLA_PANEL", "", 1);
    CHECK_EQUAL(settings_get_offload(), OFFLOAD_NEVER);
    CHECK_EQUAL(hyla_check_environment(), 0);
    CHECK_TEXT(get_value_text("HYLA_PANEL"), "auto");
    CHECK_EQUAL(set_and_read("HYLA_PANEL", "cpu").nb, 48);
    CHECK_EQUAL(set_and_read("HYLA_NB", NULL).nb, 0);
}

static void use_invalid_environment(void)
{
    setenv("HYLA_DEVICES", "emu,gpu\nemu", 1);
    setenv("HYLA_NB", "0", 1);
    expect_defaults();
    CHECK_EQUAL(hyla_check_environment(), HYLA_ERROR_SETTING);
}

static void use_misspelled_variables(void)
{
    setenv("HYLA_DEVICE", "none", 1);
    setenv("HYLA_nb", "8", 1);
    setenv("HYLA_OFLFOAD", "never", 1);
    expect_defaults();
    CHECK_EQUAL(hyla_check_environment(), HYLA_ERROR_SETTING);
}

static void use_unrelated_variables(void)
{
    setenv("HYLA_VERBOSE", "1", 1);
    setenv("HYLA_ROOT", "/opt/hyla", 1);
    setenv("HYLA_LIB", "/opt/hyla/lib", 1);
    setenv("HYLA_RUN_MARKER", "/nonexistent", 1);
    CHECK_EQUAL(hyla_check_environment(), 0);
}

static void test_environment(void)
{
    CHECK_TEXT(run_in_child(use_misspelled_variables),
               "hyla: HYLA_DEVICE is not a setting; did you mean HYLA_DEVICES?\n"
               "hyla: HYLA_nb is not a setting; did you mean HYLA_NB?\n"
               "hyla: HYLA_OFLFOAD is not a setting; did you mean HYLA_OFFLOAD?\n");
    CHECK_TEXT(run_in_child(use_unrelated_variables),
               "hyla: HYLA_VERBOSE is not a setting; `hyla --help` lists them\n");
    CHECK_TEXT(run_in_child(expect_defaults), "");
    CHECK_TEXT(run_in_child(use_valid_environment), "");
    CHECK_TEXT(run_in_child(use_invalid_environment),
               "hyla: HYLA_DEVICES=emu,gpu... is not understood; it accepts auto, none, or a list "
               "of up to 32 devices such as cuda:0,opencl:1,emu,cuda:0@HOST,auto@HOST\n"
               "hyla: HYLA_NB=0 is not understood; it accepts auto, or a block width of 1 or "
               "more\n");
}

static void test_devices(void)
{
    const struct device_settings d =
        set_and_read("HYLA_DEVICES", "cuda:12,emu,opencl:3,cuda:12").devices;
    CHECK(!d.automatic && d.count == 4);
    CHECK(d.names[0].backend == BACKEND_CUDA && d.names[0].gpu == 12);
    CHECK(d.names[1].backend == BACKEND_EMU && d.names[1].gpu == 0);
    CHECK(d.names[2].backend == BACKEND_OPENCL && d.names[2].gpu == 3);
    CHECK(d.names[3].backend == BACKEND_CUDA && d.names[3].gpu == 12);

    const struct device_settings none = set_and_read("HYLA_DEVICES", "none").devices;
    CHECK(!none.automatic && none.count == 0 && none.generation != d.generation);
    CHECK(set_and_read("HYLA_NB", "1").devices.generation == none.generation);
    const uint64_t seeded = set_and_read("HYLA_EMU_SEED", "1").devices.generation;
    CHECK(seeded != none.generation &&
          set_and_read("HYLA_EMU_FAIL", "1").devices.generation != seeded);

    char list[4 * (MAX_DEVICES + 1)];
    for (size_t i = 0; i < sizeof list; i++)
        list[i] = "emu,"[i % 4];
    list[sizeof list - 1] = '\0';
    CHECK_EQUAL(hyla_set("HYLA_DEVICES", list), HYLA_ERROR_SETTING);
    CHECK_EQUAL(set_and_read("HYLA_DEVICES", list + 4).devices.count, MAX_DEVICES);
}

static void test_values(void)
{
    CHECK_EQUAL(set_and_read("HYLA_OFFLOAD", "always").offload, OFFLOAD_ALWAYS);
    CHECK_EQUAL(settings_get_offload(), OFFLOAD_ALWAYS);
    CHECK_EQUAL(set_and_read("HYLA_PANEL", "cpu").panel, PANEL_CPU);
    CHECK_EQUAL(set_and_read("HYLA_PANEL", "device").panel, PANEL_DEVICE);
    CHECK_EQUAL(set_and_read("HYLA_TRANSPORT", "IPC").transport, TRANSPORT_IPC);
    CHECK_EQUAL(set_and_read("HYLA_TRANSPORT", "device").transport, TRANSPORT_DEVICE);
    CHECK_EQUAL(set_and_read("HYLA_TRANSPORT", "'pinned'\r").transport, TRANSPORT_PINNED);
    CHECK_EQUAL(hyla_set("HYLA_TRANSPORT", "nccl"), HYLA_ERROR_SETTING);
    CHECK_EQUAL(set_and_read("HYLA_GRID_PANEL", "Gathered").grid_panel, GRID_PANEL_GATHERED);
    CHECK_EQUAL(set_and_read("HYLA_GRID_PANEL", " distributed").grid_panel, GRID_PANEL_DISTRIBUTED);
    CHECK_EQUAL(hyla_set("HYLA_GRID_PANEL", "cpu"), HYLA_ERROR_SETTING);
    CHECK_EQUAL(set_and_read("HYLA_NUM_THREADS", "1").thread_count, 1);
    CHECK_EQUAL(requested_thread_count, 1);
    CHECK_EQUAL(set_and_read("HYLA_NB", "99999999999").nb, INT_MAX);
    CHECK_EQUAL(set_and_read("HYLA_DEVICE_MEMORY", "1000").device_memory, 1000);
    CHECK_EQUAL(set_and_read("HYLA_DEVICE_MEMORY", "64K").device_memory, 65536);
    CHECK_EQUAL(set_and_read("HYLA_DEVICE_MEMORY", "512m").device_memory, 536870912);
    CHECK_EQUAL(set_and_read("HYLA_DEVICE_MEMORY", "20G").device_memory, 21474836480);
    CHECK_EQUAL(set_and_read("HYLA_DEVICE_MEMORY", "1T").device_memory, 1099511627776);
    CHECK(set_and_read("HYLA_EMU_SEED", "18446744073709551615").devices.emu_seed == UINT64_MAX);

    struct settings s = set_and_read("HYLA_EMU_FAIL", "7");
    CHECK(s.devices.emu_fault.kind == FAULT_LOSS && s.devices.emu_fault.at == 7);
    s = set_and_read("HYLA_EMU_FAIL", "alloc:3");
    CHECK(s.devices.emu_fault.kind == FAULT_ALLOCATION && s.devices.emu_fault.at == 3);
    s = set_and_read("HYLA_REPORT", "0");
    CHECK(!s.report[0] && !settings_is_reporting());
    s = set_and_read("HYLA_REPORT", "1");
    CHECK(is_equal(s.report, "1") && settings_is_reporting());
    s = set_and_read("HYLA_TRACE", "a b.json");
    CHECK_TEXT(s.trace, "a b.json");
}

static void test_synonyms(void)
{
    static const struct {
        const char *name, *canonical, *typed[10];
    } synonyms[] = {
        {"HYLA_DEVICES", "none", {"off", "OFF", "False", "no", "cpu", "-1", "None\r"}},
        {"HYLA_DEVICES", "auto", {"on", "true", "all", " Auto "}},
        {"HYLA_DEVICES", "cuda:0", {"0", "CUDA:0", "\"0\""}},
        {"HYLA_DEVICES", "cuda:1", {"1"}},
        {"HYLA_DEVICES", "cuda:0,cuda:1", {"0,1", "0, 1", "cuda:0 , CUDA:1", "'0,cuda:1'"}},
        {"HYLA_OFFLOAD", "never", {"0", "off", "No", "NEVER"}},
        {"HYLA_OFFLOAD", "auto", {"1", "yes"}},
        {"HYLA_PANEL", "device", {"GPU", "Device"}},
        {"HYLA_DEVICE_MEMORY",
         "8G",
         {"8GB", "8GiB", "8 gb", "8Gi", "8.0G", "8192MB", "8589934592B"}},
        {"HYLA_DEVICE_MEMORY", "1536M", {"1.5G", "1.50 GiB"}},
        {"HYLA_DEVICE_MEMORY", "512M", {".5G", "0.5g"}},
        {"HYLA_PEER_COPY", "off", {"0", "no"}},
        {"HYLA_REPRODUCIBLE", "1", {"true", "YES", "On", ""}},
        {"HYLA_REPRODUCIBLE", "off", {"false", "NO", "0"}},
        {"HYLA_EMULATE", "1", {"true", "auto"}},
        {"HYLA_PROFILE", "auto", {"1", "on", "AUTO"}},
        {"HYLA_REPORT", "1", {"true", "Yes", "ON"}},
        {"HYLA_REPORT", "off", {"false", "No", "OFF"}},
        {"HYLA_REPORT", "My Report.json", {"\"My Report.json\"\r\n"}},
        {"HYLA_TRACE", "hyla-trace-%p.json", {"1", "TRUE"}},
    };
    for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++) {
        const struct settings x = set_and_read(synonyms[i].name, synonyms[i].canonical);
        for (const char *const *typed = synonyms[i].typed; *typed; typed++) {
            const struct settings y = set_and_read(synonyms[i].name, *typed);
            const size_t names = (size_t)x.devices.count * sizeof *x.devices.names;
            if (!CHECK(x.devices.automatic == y.devices.automatic &&
                       x.devices.count == y.devices.count &&
                       memcmp(x.devices.names, y.devices.names, names) == 0 &&
                       x.devices.peer_copy == y.devices.peer_copy && x.offload == y.offload &&
                       x.panel == y.panel && x.device_memory == y.device_memory &&
                       x.reproducible == y.reproducible && x.emulate == y.emulate &&
                       is_equal(x.profile, y.profile) && is_equal(x.report, y.report) &&
                       is_equal(x.trace, y.trace)))
                fprintf(stderr, "  %s=%s\n", synonyms[i].name, *typed);
        }
    }
    set_and_read("HYLA_OFFLOAD", "NEVER");
    CHECK_TEXT(get_value_text("HYLA_OFFLOAD"), "never");
}

/* The normalized text of every accepted value parses to the same setting. */
static void test_mutants(void)
{
    static const char *const tokens[] = {"0",    "1",    "9999999999", ".",     ",",     " ",
                                         "G",    "iB",   "\"",         "emu",   "cuda:", "on",
                                         "auto", "\xff", "-",          "alloc:"};
    int accepted = 0;
    for (uint64_t i = 0; i < 50000; i++) {
        char typed[64] = "", value[VALUE_SIZE], reparsed[VALUE_SIZE];
        for (size_t k = 0, length = 0; k <= i % 5; k++)
            length +=
                (size_t)snprintf(typed + length, sizeof typed - length, "%s",
                                 tokens[get_random_index(i, k, sizeof tokens / sizeof *tokens)]);
        const struct setting *setting = &setting_table[i % SETTING_COUNT];
        struct settings x = {0}, y = {0};
        if (setting->kind == VALUE_FILE || !parse_setting(setting, typed, value, &x))
            continue;
        accepted++;
        CHECK(parse_setting(setting, value, reparsed, &y) && is_equal(value, reparsed) &&
              x.nb == y.nb && x.device_memory == y.device_memory &&
              x.devices.count == y.devices.count);
    }
    CHECK(accepted > 1000);
}

static void test_rejected_values(void)
{
    char too_long[VALUE_SIZE + 1] = "";
    memset(too_long, 'x', VALUE_SIZE);
    const struct {
        const char *name, *values[12];
    } rejected[] = {
        {"HYLA_DEVICES",
         {"cuda", "cuda:", "cuda:-1", "cuda:2147483648", "emu,", ",emu", "emu:0", "emu,none",
          "emu emu"}},
        {"HYLA_OFFLOAD", {"2", "alway", "al ways"}},
        {"HYLA_PANEL", {"on", "cpu host"}},
        {"HYLA_NB", {"0", "-1", "8 8", "8x", "1.5", "18446744073709551617"}},
        {"HYLA_DEVICE_MEMORY",
         {"0", "G", "-1G", "1,5G", "1.5", "0.0G", "8Gbit", "1X", "1GG", "16777216T"}},
        {"HYLA_REPORT", {too_long}},
        {"HYLA_TRACE", {too_long}},
        {"HYLA_EMU_SEED", {"-1", "18446744073709551616"}},
        {"HYLA_EMU_FAIL", {"alloc:", "alloc:0", "alloc:off", "3x"}},
        {"HYLA_EMU_FAIL", {"wrong:", "wrong:0", "alloc:wrong:1"}},
        {"HYLA_NUM_THREADS", {"0", "-1", "off", "2,2", "4294967297"}},
        {"HYLA_REPRODUCIBLE", {"2", "maybe"}},
        {"HYLA_HOST_BLAS", {"off"}},
    };
    const uint64_t generation = current.devices.generation;
    for (size_t i = 0; i < sizeof rejected / sizeof *rejected; i++) {
        char before[VALUE_SIZE];
        CHECK_EQUAL(hyla_get(rejected[i].name, before, sizeof before), 0);
        CHECK(hyla_accepts(rejected[i].name));
        for (const char *const *value = rejected[i].values; *value; value++)
            if (!CHECK_EQUAL(hyla_set(rejected[i].name, *value), HYLA_ERROR_SETTING))
                fprintf(stderr, "  %s=%s\n", rejected[i].name, *value);
        CHECK_TEXT(get_value_text(rejected[i].name), before);
    }
    CHECK(current.devices.generation == generation && current.devices.count == MAX_DEVICES);

    char truncated[4];
    CHECK(hyla_get("HYLA_OFFLOAD", truncated, sizeof truncated) == 0 && is_equal(truncated, "alw"));
    CHECK_EQUAL(hyla_get("HYLA_NOTHING", truncated, sizeof truncated), HYLA_ERROR_SETTING);
    CHECK_EQUAL(hyla_get("HYLA_NB", NULL, 1), HYLA_ERROR_SETTING);
    CHECK_EQUAL(hyla_set(NULL, "1"), HYLA_ERROR_SETTING);
    CHECK(!hyla_accepts("hyla_nb") && !hyla_accepts(NULL));
}

static void test_file_names(void)
{
    char name[64], expected[64];
    const size_t length = (size_t)snprintf(expected, 64, "%d/%%d%d%%", getpid(), getpid());
    CHECK(settings_expand_file_name("%p/%d%p%", name, length + 1) && is_equal(name, expected));
    for (size_t size = 0; size <= length; size++)
        CHECK(!settings_expand_file_name("%p/%d%p%", name, size));
}

static void *change_until_stopped(void *stop)
{
    for (int i = 0; !*(atomic_bool *)stop; i++)
        hyla_set("HYLA_DEVICES", i % 2 ? "cuda:1" : "emu,emu");
    return NULL;
}

static bool is_snapshot_consistent(void)
{
    struct settings s;
    settings_read(&s);
    return (s.devices.count == 1) == (s.devices.names[0].backend == BACKEND_CUDA);
}

/* A child that inherited a held lock would hang. */
static void test_fork_during_changes(void)
{
    atomic_bool stop = false;
    pthread_t thread;
    if (!CHECK(pthread_create(&thread, NULL, change_until_stopped, &stop) == 0))
        return;
    for (int i = 0; i < 50; i++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(!is_snapshot_consistent());
        }
        if (!CHECK(wait_for_child_success(child) && is_snapshot_consistent()))
            break;
    }
    stop = true;
    pthread_join(thread, NULL);
}

int main(void)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        unsetenv(setting_table[i].name);
    test_environment(); /* first, while the environment is still unread */
    test_synonyms();
    test_mutants();
    test_devices();
    test_values();
    test_rejected_values();
    test_file_names();
    test_fork_during_changes();
    for (size_t i = 0; i < SETTING_COUNT; i++)
        CHECK_EQUAL(hyla_set(setting_table[i].name, NULL), 0);
    expect_defaults();
    return check_status();
}
