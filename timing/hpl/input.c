#include "timing/hpl/input.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The lines that Hyla ignores but the reference HPL requires, with values that it accepts. */
static const struct {
    int value;
    const char *name;
} TUNING[LAST_TUNING_LINE - FIRST_TUNING_LINE + 1] = {{1, "the count of PFACTs"},
                                                      {2, "PFACT"},
                                                      {1, "the count of NBMINs"},
                                                      {4, "NBMIN"},
                                                      {1, "the count of NDIVs"},
                                                      {2, "NDIV"},
                                                      {1, "the count of RFACTs"},
                                                      {1, "RFACT"},
                                                      {1, "the count of BCASTs"},
                                                      {1, "BCAST"},
                                                      {1, "the count of DEPTHs"},
                                                      {1, "DEPTH"},
                                                      {2, "SWAP"},
                                                      {64, "the swapping threshold"},
                                                      {0, "the form of L1"},
                                                      {0, "the form of U"},
                                                      {1, "EQUIL"},
                                                      {8, "ALIGN"}};

enum encoding { SINGLE_BYTE, UTF16_LITTLE, UTF16_BIG };
enum { END_OF_INPUT = -1, NO_BREAK_SPACE = 0xa0 };

struct reader {
    const unsigned char *next, *end;
    enum encoding encoding;
    int line;
    struct parse_error *error; /* holds the first error */
};

static bool consume_prefix(struct reader *reader, const char *bytes)
{
    const size_t length = strlen(bytes);
    const bool is_match =
        (size_t)(reader->end - reader->next) >= length && memcmp(reader->next, bytes, length) == 0;
    reader->next += is_match ? length : 0;
    return is_match;
}

/* A non-ASCII UTF-16 code unit is returned as DEL, which makes its word invalid. A no-break space
   is returned as a space. */
static int read_char(struct reader *reader)
{
    if (reader->encoding == SINGLE_BYTE)
        return reader->next == reader->end          ? END_OF_INPUT
               : consume_prefix(reader, "\xc2\xa0") ? ' '
                                                    : *reader->next++;
    if (reader->end - reader->next < 2)
        return END_OF_INPUT;
    const int high = reader->encoding == UTF16_LITTLE;
    const int unit = reader->next[high] << 8 | reader->next[!high];
    reader->next += 2;
    return unit == NO_BREAK_SPACE ? ' ' : unit < 0x7f ? unit : 0x7f;
}

static int peek_char(struct reader reader)
{
    return read_char(&reader);
}

static bool is_line_end(int c)
{
    return c == '\n' || c == '\r' || c == END_OF_INPUT;
}

static __attribute__((format(printf, 2, 3))) void record_error(const struct reader *reader,
                                                               const char *format, ...)
{
    if (reader->error->line > 0)
        return;
    reader->error->line = reader->line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->error->text, sizeof reader->error->text, format, arguments);
    va_end(arguments);
}

/* The rest of a line is a comment. A file that was converted twice ends its lines with CR CR LF. */
static void skip_line(struct reader *reader)
{
    while (!is_line_end(peek_char(*reader)))
        read_char(reader);
    struct reader lookahead = *reader;
    while (peek_char(lookahead) == '\r')
        read_char(&lookahead);
    if (peek_char(lookahead) == '\n')
        *reader = lookahead;
    read_char(reader);
    reader->line++;
}

static void advance_line(struct reader *reader, const char *field_name)
{
    skip_line(reader);
    if (peek_char(*reader) == END_OF_INPUT)
        record_error(reader, "the file ends before %s; it needs %d lines", field_name,
                     FIRST_TUNING_LINE - 1);
}

/* DOS editors end a file with ^Z. */
static bool is_remainder_blank(struct reader reader)
{
    int c = read_char(&reader);
    while (c != END_OF_INPUT && (isspace(c) || c == '\x1a'))
        c = read_char(&reader);
    return c == END_OF_INPUT;
}

struct word {
    char text[MAX_WORD_LENGTH + 1];
    bool is_invalid; /* too long, or with control characters, which are shown as '?' */
};

static struct word read_word(struct reader *reader)
{
    struct word word = {0};
    while (isblank(peek_char(*reader)))
        read_char(reader);
    for (size_t length = 0; !is_line_end(peek_char(*reader)) && !isblank(peek_char(*reader));) {
        const int c = read_char(reader);
        word.is_invalid |= iscntrl(c) || length == MAX_WORD_LENGTH;
        if (length < MAX_WORD_LENGTH)
            word.text[length++] = (char)(iscntrl(c) ? '?' : c);
    }
    return word;
}

/* Returns whether the number that ends at `rest` is the entire word, except for a # comment. */
static bool is_number(const struct word *word, const char *rest)
{
    return !word->is_invalid && rest != word->text && (*rest == '\0' || *rest == '#');
}

static int read_integer(struct reader *reader, const char *field_name, int min_value, int max_value)
{
    const struct word word = read_word(reader);
    char *rest;
    const long long value = strtoll(word.text, &rest, 10);
    if (is_number(&word, rest) && min_value <= value && value <= max_value)
        return (int)value;
    if (!word.text[0])
        record_error(reader, "%s is missing", field_name);
    else if (min_value == INT_MIN)
        record_error(reader, "%s must be a whole number, not '%.40s'", field_name, word.text);
    else
        record_error(reader, "%s must be a whole number from %d to %d, not '%.40s'", field_name,
                     min_value, max_value, word.text);
    return 0;
}

static int read_integer_line(struct reader *reader, const char *field_name, int min_value,
                             int max_value)
{
    advance_line(reader, field_name);
    return read_integer(reader, field_name, min_value, max_value);
}

/* As in HPL, values beyond the count are part of the comment. */
static struct value_list read_list_line(struct reader *reader, const char *list_name, int count,
                                        int min_value)
{
    advance_line(reader, list_name);
    struct value_list values = {count, .line = reader->line};
    for (int i = 0; i < count; i++) {
        char field_name[48];
        snprintf(field_name, sizeof field_name, "%s (value %d of %d)", list_name, i + 1, count);
        values.items[i] =
            read_integer(reader, count > 1 ? field_name : list_name, min_value, INT_MAX);
    }
    return values;
}

static double read_threshold_line(struct reader *reader)
{
    advance_line(reader, "the threshold");
    const struct word word = read_word(reader);
    char *rest;
    const double value = strtod(word.text, &rest);
    if (!is_number(&word, rest) || !isfinite(value))
        record_error(reader, "the threshold must be a number such as 16.0, not '%.40s'", word.text);
    return value;
}

static void read_output_lines(struct reader *reader, struct plan *plan)
{
    advance_line(reader, "the output file's name");
    const struct reader at_name = *reader;
    const struct word name = read_word(reader);
    memcpy(plan->output, name.text, sizeof plan->output);
    advance_line(reader, "the output device");
    /* Intel's files have this word, which HPL reads as 0. */
    struct reader lookahead = *reader;
    const bool to_file = strcasecmp(read_word(&lookahead).text, "file") == 0;
    plan->unit = to_file ? 0 : read_integer(reader, "the output device", INT_MIN, INT_MAX);
    if (plan->unit != UNIT_STDOUT && plan->unit != UNIT_STDERR &&
        (name.is_invalid || !name.text[0]))
        record_error(&at_name,
                     "the output file needs a name of 1 to %d plain characters, not '%.40s'",
                     MAX_WORD_LENGTH, name.text);
}

bool input_parse(const void *bytes, size_t size, struct plan *plan, struct parse_error *error)
{
    *error = (struct parse_error){0};
    struct reader reader = {bytes, (const unsigned char *)bytes + size, SINGLE_BYTE, 1, error};
    reader.encoding = consume_prefix(&reader, "\xff\xfe")   ? UTF16_LITTLE
                      : consume_prefix(&reader, "\xfe\xff") ? UTF16_BIG
                                                            : SINGLE_BYTE;
    if (peek_char(reader) == END_OF_INPUT)
        record_error(&reader, "the file is empty");
    advance_line(&reader, "the second line of its title");
    read_output_lines(&reader, plan);

    const int order_count = read_integer_line(&reader, "the count of Ns", 1, MAX_VALUES);
    plan->orders = read_list_line(&reader, "N", order_count, 0);
    const int block_size_count = read_integer_line(&reader, "the count of NBs", 1, MAX_VALUES);
    plan->block_sizes = read_list_line(&reader, "NB", block_size_count, 1);
    plan->column_major = read_integer_line(&reader, "PMAP", 0, 1);
    const int grid_count = read_integer_line(&reader, "the count of grids", 1, MAX_VALUES);
    plan->rows = read_list_line(&reader, "P", grid_count, 1);
    plan->columns = read_list_line(&reader, "Q", grid_count, 1);
    plan->threshold = read_threshold_line(&reader);

    /* The tuning values are ignored, but parsing them detects a missing line earlier in the
       file. */
    for (size_t i = 0; i < sizeof TUNING / sizeof *TUNING; i++) {
        skip_line(&reader);
        if (is_remainder_blank(reader))
            break;
        read_integer(&reader, TUNING[i].name, INT_MIN, INT_MAX);
    }
    return error->line == 0;
}

static void write_comment(FILE *file, int column, const char *comment)
{
    fprintf(file, "%*s %s\n", column < 12 ? 12 - column : 0, "", comment);
}

static void write_integer(FILE *file, int value, const char *comment)
{
    write_comment(file, fprintf(file, "%d", value), comment);
}

static void write_list(FILE *file, const struct value_list *values, const char *comment)
{
    int column = 0;
    for (int i = 0; i < values->count; i++)
        column += fprintf(file, "%s%d", i > 0 ? " " : "", values->items[i]);
    write_comment(file, column, comment);
}

void input_write(FILE *file, const struct plan *plan)
{
    fputs("Input for HPL and hyla-hpl\nWritten by hyla-hpl --suggest\n", file);
    write_comment(file, fprintf(file, "%s", plan->output[0] ? plan->output : "HPL.out"),
                  "the output file");
    write_integer(file, plan->unit, "the output device: 6 is stdout, 7 stderr, others the file");
    write_integer(file, plan->orders.count, "the count of Ns");
    write_list(file, &plan->orders, "Ns");
    write_integer(file, plan->block_sizes.count, "the count of NBs");
    write_list(file, &plan->block_sizes, "NBs");
    write_integer(file, plan->column_major, "PMAP: 0 is row-major, 1 column-major");
    write_integer(file, plan->rows.count, "the count of grids");
    write_list(file, &plan->rows, "Ps");
    write_list(file, &plan->columns, "Qs");
    write_comment(file, fprintf(file, "%.17g", plan->threshold), "the threshold");
    for (size_t i = 0; i < sizeof TUNING / sizeof *TUNING; i++)
        write_integer(file, TUNING[i].value, TUNING[i].name);
}
