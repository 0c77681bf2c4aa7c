/* Parsing of option values: numbers, shapes, keywords and lists. */
#include "testing/common/options.h"

#include "testing/common/program.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LIST_LENGTH = 100000 };

/* Parses decimal digits and advances *text. Returns -1 if there are none or the value exceeds
   INT32_MAX. */
static int64_t read_number(const char **text)
{
    if (!isdigit((unsigned char)**text))
        return -1;
    char *end;
    int64_t value = strtoll(*text, &end, 10);
    *text = end;
    return value <= INT32_MAX ? value : -1;
}

static bool skip_char(const char **text, char expected)
{
    bool found = **text == expected;
    *text += found;
    return found;
}

int64_t parse_integer(const char *option, const char *text, int64_t min_value)
{
    const char *rest = text;
    int64_t value = read_number(&rest);
    if (value < min_value || *rest)
        exit_with_error(EXIT_USAGE, "%s%s takes whole numbers from %" PRId64 " to %d, not '%s'",
                        *option == '-' ? "" : "--", option, min_value, INT32_MAX, text);
    return value;
}

double complex parse_scalar(const char *option, const char *text)
{
    char *end;
    double real = strtod(text, &end), imaginary = 0;
    bool valid = end != text;
    if (*end == '+' || *end == '-') {
        imaginary = strtod(end, &end);
        valid = valid && *end++ == 'i';
    }
    if (!valid || *end || !isfinite(real) || !isfinite(imaginary))
        exit_with_error(EXIT_USAGE, "--%s takes numbers such as 2, 1e8 or 0.7-0.4i, not '%s'",
                        option, text);
    return real + I * imaginary;
}

void parse_shape(const char *text, int64_t sizes[3])
{
    const char *rest = text;
    sizes[0] = read_number(&rest);
    sizes[1] = skip_char(&rest, 'x') ? read_number(&rest) : -1;
    sizes[2] = skip_char(&rest, 'x') ? read_number(&rest) : sizes[1];
    if (*rest || sizes[0] < 0 || sizes[1] < 0 || sizes[2] < 0)
        exit_with_error(EXIT_USAGE, "--shape takes MxN or MxNxK, not '%s'", text);
}

int find_word_index(const char *words, const char *word)
{
    for (int index = 0; *words; index++) {
        size_t length = strcspn(words, ",");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return index;
        words += length + (words[length] == ',');
    }
    return -1;
}

int parse_choice(const char *option, const char *text, const char *words)
{
    int index = find_word_index(words, text);
    if (index < 0)
        exit_with_error(EXIT_USAGE, "--%s takes %s, not '%s'", option, words, text);
    return index;
}

void list_append(struct list *list, char *value)
{
    char **values = realloc(list->values, (list->count + 1) * sizeof *values);
    if (!values)
        exit_with_error(EXIT_FAILURE, "out of memory");
    values[list->count++] = value;
    list->values = values;
}

static void append_range(struct list *list, const char *option, const char *text)
{
    const char *rest = text;
    int64_t first = read_number(&rest), last = skip_char(&rest, ':') ? read_number(&rest) : -1;
    bool stepped = skip_char(&rest, ':'), geometric = stepped && skip_char(&rest, 'x');
    int64_t step = stepped ? read_number(&rest) : 1;
    if (*rest || first < geometric || last < first || step < 1 + geometric)
        exit_with_error(EXIT_USAGE,
                        "--%s: '%s' is not a range such as 1:9, 100:500:100 or 16:4096:x2", option,
                        text);
    for (int64_t value = first; value <= last; value = geometric ? value * step : value + step) {
        if (list->count >= MAX_LIST_LENGTH)
            exit_with_error(EXIT_USAGE, "--%s: '%s' has more than %d values", option, text,
                            MAX_LIST_LENGTH);
        list_append(list, format_string("%" PRId64, value));
    }
}

void list_extend(struct list *list, const char *option, const char *text)
{
    do {
        int length = (int)strcspn(text, ",");
        char *value = format_string("%.*s", length, text);
        if (strchr(value, ':')) {
            append_range(list, option, value);
            free(value);
        } else {
            list_append(list, value);
        }
        text += length;
    } while (skip_char(&text, ','));
}

bool list_has(const struct list *list, const char *value)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->values[i], value) == 0)
            return true;
    return false;
}

void list_free(struct list *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->values[i]);
    free(list->values);
    *list = (struct list){0};
}
