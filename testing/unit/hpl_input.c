/* Tests the parser of HPL.dat with different encodings and line endings, syntax errors, and seeded
   mutations. */
#include "testing/common/random.h"
#include "testing/unit/check.h"
#include "timing/hpl/input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 8192, MUTANTS = 20000 };

static const struct plan SAMPLE = {
    "HPL.out", 8,   {3, {0, 1000, 49152}, 6}, {2, {192, 1024}, 8}, {2, {1, 2}, 11}, {2, {4, 3}, 12},
    true,      16.5};

struct text {
    size_t size;
    char bytes[CAPACITY];
};

static struct text format_plan(const struct plan *plan)
{
    struct text text = {0};
    FILE *file = fmemopen(text.bytes, CAPACITY, "w");
    input_write(file, plan);
    text.size = (size_t)ftell(file);
    fclose(file);
    return text;
}

static void splice_text(struct text *text, size_t offset, size_t removed, const char *added,
                        size_t length)
{
    memmove(text->bytes + offset + length, text->bytes + offset + removed,
            text->size - offset - removed);
    memcpy(text->bytes + offset, added, length);
    text->size += length - removed;
}

/* Parses a heap copy of the exact size, so that the sanitizers detect an out-of-bounds read. */
static bool parse_text(const struct text *text, struct plan *plan, struct parse_error *error)
{
    char *copy = malloc(text->size + (text->size == 0));
    if (!copy)
        abort();
    const bool parsed = input_parse(memcpy(copy, text->bytes, text->size), text->size, plan, error);
    free(copy);
    return parsed;
}

static bool are_values_equal(const struct value_list *a, const struct value_list *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static bool is_parsed_as(struct text text, const struct plan *b)
{
    struct plan a;
    struct parse_error error;
    return parse_text(&text, &a, &error) && (!b->output[0] || strcmp(a.output, b->output) == 0) &&
           a.unit == b->unit && are_values_equal(&a.orders, &b->orders) &&
           are_values_equal(&a.block_sizes, &b->block_sizes) &&
           are_values_equal(&a.rows, &b->rows) && are_values_equal(&a.columns, &b->columns) &&
           a.column_major == b->column_major && a.threshold == b->threshold;
}

static struct text replace_in_sample(char old, const char *new)
{
    struct text text = format_plan(&SAMPLE);
    for (size_t offset = text.size; offset-- > 0;)
        if (text.bytes[offset] == old)
            splice_text(&text, offset, 1, new, strlen(new));
    return text;
}

static struct text prepend_byte_order_mark(struct text text, const char *mark)
{
    splice_text(&text, 0, 0, mark, strlen(mark));
    return text;
}

static struct text encode_utf16(struct text text, bool is_little_endian)
{
    for (size_t offset = text.size; offset-- > 0;)
        splice_text(&text, offset + is_little_endian, 0, "", 1);
    return prepend_byte_order_mark(text, is_little_endian ? "\xff\xfe" : "\xfe\xff");
}

static size_t find_line_offset(const struct text *text, int line)
{
    size_t offset = 0;
    while (line > 1)
        line -= text->bytes[offset++] == '\n';
    return offset;
}

static struct text replace_sample_line(int line, const char *new)
{
    struct text text = format_plan(&SAMPLE);
    const size_t offset = find_line_offset(&text, line);
    splice_text(&text, offset, find_line_offset(&text, line + 1) - 1 - offset, new, strlen(new));
    return text;
}

static void test_encodings(void)
{
    struct text text = format_plan(&SAMPLE);
    CHECK(is_parsed_as(text, &SAMPLE));
    CHECK(is_parsed_as(prepend_byte_order_mark(text, "\xef\xbb\xbf"), &SAMPLE));
    CHECK(is_parsed_as(encode_utf16(replace_in_sample('\n', "\r\n"), true), &SAMPLE));
    CHECK(is_parsed_as(encode_utf16(text, false), &SAMPLE));
    text.size--;
    CHECK(is_parsed_as(text, &SAMPLE));

    static const char *const ENDS[] = {"\r\n", "\r", "\r\r\n", " \n\t "};
    static const char *const BLANKS[] = {"\t", "   ", "\xc2\xa0"};
    for (size_t i = 0; i < sizeof ENDS / sizeof *ENDS; i++)
        CHECK(is_parsed_as(replace_in_sample('\n', ENDS[i]), &SAMPLE));
    for (size_t i = 0; i < sizeof BLANKS / sizeof *BLANKS; i++)
        CHECK(is_parsed_as(replace_in_sample(' ', BLANKS[i]), &SAMPLE));
    CHECK(is_parsed_as(replace_sample_line(2, ""), &SAMPLE));
    CHECK(is_parsed_as(replace_sample_line(5, "3# of sizes"), &SAMPLE));
    CHECK(is_parsed_as(replace_sample_line(6, "0 01000 +49152 7 8 Ns"), &SAMPLE));

    struct plan to_file = SAMPLE;
    to_file.unit = 0;
    CHECK(is_parsed_as(replace_sample_line(4, "file   device out (6=stdout,7=stderr,file)"),
                       &to_file));
    text = replace_sample_line(20, "\r\n \n\x1a");
    text.size = find_line_offset(&text, 23) - 1;
    CHECK(is_parsed_as(text, &SAMPLE));
}

static void expect_parse_error(struct text text, int line, const char *expected_message)
{
    struct plan plan;
    struct parse_error error;
    CHECK(!parse_text(&text, &plan, &error));
    if (!CHECK_EQUAL(error.line, line) || !CHECK(strstr(error.text, expected_message)))
        fprintf(stderr, "  wanted '%s' in: %s\n", expected_message, error.text);
}

static void test_syntax_errors(void)
{
    static const struct {
        int line;
        const char *text, *expected_message;
    } FAULTS[] = {{3, "", "needs a name"},
                  {4, "stdout", "not 'stdout'"},
                  {5, "0", "from 1 to 20"},
                  {5, "21", "from 1 to 20"},
                  {6, "1 2 Ns", "N (value 3 of 3) must be a whole number"},
                  {6, "1 2", "N (value 3 of 3) is missing"},
                  {6, "1 -2 3", "not '-2'"},
                  {6, "1 2 10,000", "not '10,000'"},
                  {6, "1 2 1e4", "not '1e4'"},
                  {6, "1 2 4294967297", "to 2147483647"},
                  {6, "1 2 3\033", "not '3?'"},
                  {8, "64 0", "from 1 to"},
                  {9, "2", "PMAP"},
                  {11, "0 1", "P (value 1 of 2)"},
                  {12, "1.5 1", "Q (value 1 of 2)"},
                  {13, "16,0", "not '16,0'"},
                  {13, "nan", "not 'nan'"},
                  {17, "four", "NBMIN"}};
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++)
        expect_parse_error(replace_sample_line(FAULTS[i].line, FAULTS[i].text), FAULTS[i].line,
                           FAULTS[i].expected_message);

    struct text text = format_plan(&SAMPLE);
    for (int line = LAST_TUNING_LINE; line >= 1; line--) {
        text.size = find_line_offset(&text, line);
        if (line >= FIRST_TUNING_LINE)
            CHECK(is_parsed_as(text, &SAMPLE));
        else
            expect_parse_error(text, line, line > 1 ? "the file ends" : "empty");
    }
}

static size_t sample_below(size_t count)
{
    static uint64_t sample_count;
    return (size_t)get_random_index(2027, sample_count++, (int64_t)count);
}

static void mutate_text(struct text *text)
{
    static const char LIKELY[] = "0123456789 \t\r\n-+.,e#\xc2\xa0\xff\xfe";
    char added[2 * MAX_WORD_LENGTH];
    const size_t offset = sample_below(text->size + 1),
                 length = sample_below(sample_below(20) ? 3 : sizeof added);
    const size_t rest = text->size - offset,
                 removed = sample_below(sample_below(20) && rest > 2 ? 3 : rest + 1);
    memset(added, LIKELY[sample_below(sizeof LIKELY)], length);
    if (sample_below(4) == 0)
        added[0] = (char)sample_below(256);
    splice_text(text, offset, removed, added, length);
}

static bool are_all_at_least(const struct value_list *values, int min_value)
{
    bool valid = 1 <= values->count && values->count <= MAX_VALUES;
    for (int i = 0; valid && i < values->count; i++)
        valid = values->items[i] >= min_value;
    return valid;
}

/* A mutated file gives either a one-line error message, or a valid plan that is unchanged by
   writing and parsing it again. */
static void test_mutants(void)
{
    const struct text originals[] = {format_plan(&SAMPLE),
                                     encode_utf16(replace_in_sample('\n', "\r\n"), true)};
    int parsed = 0;
    for (int i = 0; i < MUTANTS; i++) {
        struct text text = originals[sample_below(8) == 0];
        for (size_t faults = 1 + sample_below(4); faults > 0; faults--)
            mutate_text(&text);
        struct plan plan;
        struct parse_error error;
        if (parse_text(&text, &plan, &error)) {
            parsed++;
            CHECK(are_all_at_least(&plan.orders, 0) && are_all_at_least(&plan.block_sizes, 1) &&
                  are_all_at_least(&plan.rows, 1) && are_all_at_least(&plan.columns, 1));
            CHECK(plan.rows.count == plan.columns.count && isfinite(plan.threshold));
            CHECK(is_parsed_as(format_plan(&plan), &plan));
        } else {
            CHECK(1 <= error.line && error.line <= LAST_TUNING_LINE);
            CHECK(error.text[0] && !strpbrk(error.text, "\r\n"));
        }
    }
    CHECK(parsed > MUTANTS / 10 && parsed < MUTANTS / 10 * 9);
}

int main(void)
{
    test_encodings();
    test_syntax_errors();
    test_mutants();
    return check_status();
}
