#include "src/machine/setting_values.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";

static bool is_equal(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

/* Each word in `words` must have a space before and after it. */
static bool is_in_word_list(const char *text, const char *words)
{
    char pattern[16];
    return !strchr(text, ' ') &&
           (size_t)snprintf(pattern, sizeof pattern, " %s ", text) < sizeof pattern &&
           strstr(words, pattern);
}

static bool is_off(const char *text)
{
    return is_in_word_list(text, " off 0 ");
}

/* Each consume_ function advances *text past the token that it parses, and returns whether it
   succeeded. */

static bool consume_word(const char **text, const char *word)
{
    const size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0)
        return false;
    *text += length + strspn(*text + length, BLANKS);
    return true;
}

/* Accepts only digits: strtoull would also accept a minus sign, and set the caller's errno. */
static bool consume_number(const char **text, uint64_t min_value, uint64_t max_value,
                           uint64_t *number)
{
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9'; ++*text)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **text - '0', number))
            return false;
    return *text != start && *number >= min_value && *number <= max_value;
}

static bool is_number(const char *text, uint64_t min_value, uint64_t max_value, uint64_t *number)
{
    return consume_number(&text, min_value, max_value, number) && !*text;
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* Returns the unique copy of the first `length` bytes of `text`, which is never freed, or NULL if
   out of memory. Requires the settings lock. */
static const char *intern_string(const char *text, size_t length)
{
    static void *string_tree;
    char *copy = strndup(text, length),
         **found = copy ? tsearch(copy, &string_tree, compare_strings) : NULL;
    if (!found || *found != copy)
        free(copy);
    return found ? *found : NULL; // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

/* Accepts names such as me@box.example.org, and IPv6 addresses. An accepted name cannot be mistaken
   for a command-line option, and has no shell metacharacters. */
static bool consume_host(const char **text, const char **host)
{
    const size_t length =
        strspn(*text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:@");
    *host = length > 0 && length < 256 && **text != '-' && !memmem(*text, length, "@-", 2)
                ? intern_string(*text, length)
                : NULL;
    *text += length + strspn(*text + length, BLANKS);
    return *host;
}

/* A number without a prefix is a CUDA GPU index, as in CUDA_VISIBLE_DEVICES. */
static bool consume_gpu(const char **text, struct device_name *name)
{
    uint64_t gpu_index = 0;
    *name = (struct device_name){.backend = BACKEND_EMU};
    if (consume_word(text, "emu"))
        return true;
    if (consume_word(text, "auto") || consume_word(text, "all")) {
        name->backend = ALL_HOST_DEVICES;
        return **text == '@';
    }
    name->backend = consume_word(text, "opencl:") ? BACKEND_OPENCL : BACKEND_CUDA;
    if (name->backend == BACKEND_CUDA)
        consume_word(text, "cuda:");
    const bool has_number = consume_number(text, 0, INT_MAX, &gpu_index);
    name->gpu = (int)gpu_index;
    *text += strspn(*text, BLANKS);
    return has_number;
}

static bool consume_device(const char **text, struct device_name *name)
{
    return consume_gpu(text, name) && (!consume_word(text, "@") || consume_host(text, &name->host));
}

static bool parse_devices(const char *text, struct settings *settings)
{
    struct device_settings *devices = &settings->devices;
    devices->generation++;
    devices->count = 0;
    devices->automatic = is_in_word_list(text, " auto all ");
    if (devices->automatic || is_in_word_list(text, " none cpu host -1 "))
        return true;
    do {
        if (devices->count == MAX_DEVICES ||
            !consume_device(&text, &devices->names[devices->count++]))
            return false;
    } while (consume_word(&text, ","));
    return !*text;
}

static bool parse_offload(const char *text, struct settings *settings)
{
    settings->offload = is_equal(text, "always")  ? OFFLOAD_ALWAYS
                        : is_equal(text, "never") ? OFFLOAD_NEVER
                                                  : OFFLOAD_AUTO;
    return settings->offload != OFFLOAD_AUTO || is_equal(text, "auto");
}

static bool parse_panel(const char *text, struct settings *settings)
{
    settings->panel = is_in_word_list(text, " cpu host ")     ? PANEL_CPU
                      : is_in_word_list(text, " device gpu ") ? PANEL_DEVICE
                                                              : PANEL_AUTO;
    return settings->panel != PANEL_AUTO || is_equal(text, "auto");
}

static bool parse_nb(const char *text, struct settings *settings)
{
    uint64_t nb = 0;
    if (!is_equal(text, "auto") && !is_number(text, 1, UINT64_MAX, &nb))
        return false;
    settings->nb = nb > INT_MAX ? INT_MAX : (int64_t)nb; /* so that sums of widths cannot wrap */
    return true;
}

static bool parse_thread_count(const char *text, struct settings *settings)
{
    uint64_t count = 0;
    const bool is_valid = is_equal(text, "auto") || is_number(text, 1, INT_MAX - 1, &count);
    settings->thread_count = (int)count;
    return is_valid;
}

/* Vendors state GPU memory sizes in powers of 1024, so GB means GiB. */
static bool parse_device_memory(const char *text, struct settings *settings)
{
    static const char units[] = "kmgt";
    uint64_t integer_part = 0;
    double fraction = 0, divisor = 1;
    settings->device_memory = 0;
    if (is_equal(text, "auto"))
        return true;
    if (*text != '.' && !consume_number(&text, 0, UINT64_MAX, &integer_part))
        return false;
    if (*text == '.')
        for (text++; *text >= '0' && *text <= '9'; text++)
            fraction += (*text - '0') / (divisor *= 10);
    text += strspn(text, BLANKS);
    const char *unit = *text ? strchr(units, *text) : NULL;
    const int shift = unit ? 10 * (int)(1 + unit - units) : 0;
    text += unit != NULL;
    if ((*text && !is_in_word_list(text, unit ? " b ib i " : " b ")) || (!unit && divisor > 1) ||
        integer_part > (uint64_t)PTRDIFF_MAX >> shift)
        return false;
    settings->device_memory =
        (integer_part << shift) + (uint64_t)(fraction * (double)(INT64_C(1) << shift));
    return settings->device_memory > 0;
}

static bool parse_peer_copy(const char *text, struct settings *settings)
{
    settings->devices.generation++;
    settings->devices.peer_copy = is_equal(text, "auto");
    return settings->devices.peer_copy || is_off(text);
}

static bool parse_reproducible(const char *text, struct settings *settings)
{
    settings->reproducible = is_equal(text, "1");
    return settings->reproducible || is_off(text);
}

static bool parse_emulate(const char *text, struct settings *settings)
{
    settings->emulate = is_in_word_list(text, " 1 auto ") ? EMULATE_AUTO
                        : is_equal(text, "always")        ? EMULATE_ALWAYS
                                                          : EMULATE_OFF;
    return settings->emulate != EMULATE_OFF || is_off(text) || is_equal(text, "never");
}

static bool parse_transport(const char *text, struct settings *settings)
{
    for (settings->transport = 0; settings->transport < TRANSPORT_COUNT; settings->transport++)
        if (is_equal(text, get_transport_name(settings->transport)))
            return true;
    return false;
}

static bool parse_grid_panel(const char *text, struct settings *settings)
{
    settings->grid_panel = is_equal(text, "gathered")      ? GRID_PANEL_GATHERED
                           : is_equal(text, "distributed") ? GRID_PANEL_DISTRIBUTED
                                                           : GRID_PANEL_AUTO;
    return settings->grid_panel != GRID_PANEL_AUTO || is_equal(text, "auto");
}

static bool store_file_name(const char *text, char file[VALUE_SIZE])
{
    snprintf(file, VALUE_SIZE, "%s", is_off(text) ? "" : text);
    return true;
}

static bool parse_host_blas(const char *text, struct settings *settings)
{
    return !is_off(text) && store_file_name(text, settings->host_blas);
}

static bool parse_profile(const char *text, struct settings *settings)
{
    return store_file_name(text, settings->profile);
}

static bool parse_report(const char *text, struct settings *settings)
{
    return store_file_name(text, settings->report);
}

static bool parse_trace(const char *text, struct settings *settings)
{
    return store_file_name(text, settings->trace);
}

static bool parse_emu_seed(const char *text, struct settings *settings)
{
    settings->devices.generation++;
    return is_number(text, 0, UINT64_MAX, &settings->devices.emu_seed);
}

static bool parse_emu_fail(const char *text, struct settings *settings)
{
    uint64_t fault_index = 0;
    struct fault *fault = &settings->devices.emu_fault;
    settings->devices.generation++;
    *fault = (struct fault){is_equal(text, "peer") ? FAULT_PEER : FAULT_NONE, 0};
    if (fault->kind == FAULT_PEER || is_off(text))
        return true;
    fault->kind = consume_word(&text, "alloc:")    ? FAULT_ALLOCATION
                  : consume_word(&text, "kernel:") ? FAULT_KERNEL
                  : consume_word(&text, "wrong:")  ? FAULT_WRONG_GEMM
                  : consume_word(&text, "lacks:")  ? FAULT_MISSING_KERNEL
                                                   : FAULT_LOSS;
    const bool has_number = is_number(text, 1, INT64_MAX, &fault_index);
    fault->at = (int64_t)fault_index;
    return has_number;
}

static bool parse_remote_shell(const char *text, struct settings *settings)
{
    settings->devices.generation++;
    return (settings->devices.remote_shell = intern_string(text, strlen(text)));
}

static bool parse_remote_timeout(const char *text, struct settings *settings)
{
    uint64_t seconds = 0;
    settings->devices.generation++;
    const bool has_number = consume_number(&text, 1, 86400, &seconds);
    settings->devices.remote_timeout = (int)seconds;
    text += strspn(text, BLANKS);
    return has_number && (!*text || is_equal(text, "s"));
}

const struct setting setting_table[SETTING_COUNT] = {
    {"HYLA_DEVICES", "auto", parse_devices,
     "auto, none, or a list of up to 32 devices such as cuda:0,opencl:1,emu,cuda:0@HOST,auto@HOST",
     "auto", "none", VALUE_NUMBER},
    {"HYLA_OFFLOAD", "auto", parse_offload, "auto, always or never", "auto", "never", VALUE_WORD},
    {"HYLA_PANEL", "auto", parse_panel, "auto, cpu or device", NULL, NULL, VALUE_WORD},
    {"HYLA_NB", "auto", parse_nb, "auto, or a block width of 1 or more", NULL, NULL, VALUE_NUMBER},
    {"HYLA_DEVICE_MEMORY", "auto", parse_device_memory,
     "auto, or a size such as 64K, 512MB or 1.5GiB", NULL, NULL, VALUE_NUMBER},
    {"HYLA_PEER_COPY", "auto", parse_peer_copy, "auto or off", "auto", "off", VALUE_WORD},
    {"HYLA_HOST_BLAS", "auto", parse_host_blas,
     "auto, openblas, mkl, nvpl, flexiblas, or a list of shared libraries", NULL, "off",
     VALUE_FILE},
    {"HYLA_REPRODUCIBLE", "1", parse_reproducible, "1 or off", "1", "off", VALUE_WORD},
    {"HYLA_EMULATE", "off", parse_emulate, "off, 1 or always", "1", "off", VALUE_WORD},
    {"HYLA_PROFILE", "auto", parse_profile, "auto, off, or a file name of up to 1023 bytes", "auto",
     "off", VALUE_FILE},
    {"HYLA_REPORT", "off", parse_report, "off, 1, or a file name of up to 1023 bytes", "1", "off",
     VALUE_FILE},
    {"HYLA_TRACE", "off", parse_trace, "off, 1, or a file name of up to 1023 bytes",
     "hyla-trace-%p.json", "off", VALUE_FILE},
    {"HYLA_EMU_SEED", "0", parse_emu_seed, "0 for no delays, or a whole number below 2^64", NULL,
     "0", VALUE_NUMBER},
    {"HYLA_EMU_FAIL", "off", parse_emu_fail,
     "off, peer, N, alloc:N, kernel:N, wrong:N or lacks:N, where N is 1 or more", NULL, "off",
     VALUE_NUMBER},
    {"HYLA_TRANSPORT", "auto", parse_transport, "auto, ipc, device or pinned", NULL, NULL,
     VALUE_WORD},
    {"HYLA_GRID_PANEL", "auto", parse_grid_panel, "auto, gathered or distributed", NULL, NULL,
     VALUE_WORD},
    {"HYLA_REMOTE_SHELL", "ssh", parse_remote_shell,
     "a command that takes a host and a program, such as ssh", NULL, NULL, VALUE_FILE},
    {"HYLA_REMOTE_TIMEOUT", "30", parse_remote_timeout, "a whole number of seconds from 1 to 86400",
     NULL, NULL, VALUE_NUMBER},
    {"HYLA_NUM_THREADS", "auto", parse_thread_count, "auto, or a thread count of 1 or more", NULL,
     NULL, VALUE_NUMBER},
};

/* Shells strip quotes, but the environment files of containers and services keep them. */
static bool strip_blanks_and_quotes(const char *raw_text, char value[VALUE_SIZE])
{
    const char *first = raw_text + strspn(raw_text, BLANKS), *end = first + strlen(first);
    while (end > first && strchr(BLANKS, end[-1]))
        end--;
    if (end - first >= 2 && strchr("\"'", *first) && end[-1] == *first)
        first++, end--;
    return end - first < VALUE_SIZE &&
           snprintf(value, VALUE_SIZE, "%.*s", (int)(end - first), first) >= 0;
}

/* Returns the value that the parsers accept for the synonym `word`, or NULL if `word` is not a
   synonym. */
static const char *get_canonical_value(const struct setting *setting, const char *word)
{
    const bool is_digit_boolean = setting->kind != VALUE_NUMBER;
    if (!*word)
        return setting->default_value;
    if (is_in_word_list(word, " on true yes ") || (is_digit_boolean && is_equal(word, "1")))
        return setting->on;
    if (is_digit_boolean && is_equal(word, "0") && setting->off && !is_off(setting->off))
        return setting->off;
    if (is_in_word_list(word, " off false no none "))
        return setting->off;
    return is_equal(word, "auto") && is_equal(setting->default_value, "auto")
               ? setting->default_value
               : NULL;
}

bool parse_setting(const struct setting *setting, const char *raw_text, char value[VALUE_SIZE],
                   struct settings *settings)
{
    char word[VALUE_SIZE];
    if (!strip_blanks_and_quotes(raw_text ? raw_text : "", value))
        return false;
    bool is_host = false; /* host names keep their case */
    for (size_t i = 0; i == 0 || value[i - 1]; i++) {
        is_host = value[i] == '@' || (is_host && value[i] != ',');
        word[i] = (char)(value[i] >= 'A' && value[i] <= 'Z' && !is_host ? value[i] - 'A' + 'a'
                                                                        : value[i]);
    }
    const char *canonical = get_canonical_value(setting, word);
    const bool is_size = setting->parse == parse_device_memory;
    if (canonical || (setting->kind != VALUE_FILE && !is_size))
        snprintf(value, VALUE_SIZE, "%s", canonical ? canonical : word);
    return setting->parse(is_size && !canonical ? word : value, settings);
}
