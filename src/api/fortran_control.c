/* Wrappers for the functions of <hyla.h> that Fortran cannot call directly: those with strings, and
   those that would need 64-bit literals. */
#include "src/api/fortran.h"

#include <hyla.h>
#include <stdbool.h>
#include <string.h>

#define MAX_STRING_BYTES 1024 /* of any setting's name or value, with its NUL */

/* Copies `text` without its trailing blanks. Returns false if it is too long. */
static bool copy_from_fortran(char to[static MAX_STRING_BYTES], const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length >= MAX_STRING_BYTES)
        return false;
    memcpy(to, text, length);
    to[length] = '\0';
    return true;
}

static void copy_to_fortran(char *to, size_t length, const char *text)
{
    const size_t text_length = strnlen(text, length);
    memcpy(to, text, text_length);
    memset(to + text_length, ' ', length - text_length);
}

/* A Fortran function that returns a string gets the result buffer and its length as its first
   arguments. */
void hyla_strerror_(char *result, size_t length, const int *info)
{
    copy_to_fortran(result, length, hyla_strerror(*info));
}

void hyla_version_(char *result, size_t length)
{
    copy_to_fortran(result, length, hyla_version());
}

void hyla_accepts_(char *result, size_t length, const char *name, size_t name_length)
{
    char c_name[MAX_STRING_BYTES];
    const char *phrase = copy_from_fortran(c_name, name, name_length) ? hyla_accepts(c_name) : NULL;
    copy_to_fortran(result, length, phrase ? phrase : "");
}

int hyla_set_(const char *name, const char *value, size_t name_length, size_t value_length)
{
    char c_name[MAX_STRING_BYTES], c_value[MAX_STRING_BYTES];
    if (!copy_from_fortran(c_name, name, name_length) ||
        !copy_from_fortran(c_value, value, value_length))
        return HYLA_ERROR_SETTING;
    return hyla_set(c_name, c_value);
}

int hyla_get_(const char *name, char *value, size_t name_length, size_t value_length)
{
    char c_name[MAX_STRING_BYTES], c_value[MAX_STRING_BYTES] = "";
    const int info = copy_from_fortran(c_name, name, name_length)
                         ? hyla_get(c_name, c_value, sizeof c_value)
                         : HYLA_ERROR_SETTING;
    copy_to_fortran(value, value_length, c_value);
    return info;
}

int hyla_fortran_graph_info(const hyla_graph *graph, int step)
{
    return hyla_graph_info(graph, step);
}

#define DEFINE_MATRIX(letter)                                                                      \
    struct hyla_matrix hyla_fortran_##letter##matrix(                                              \
        const int *m, const int *n, const struct fortran_descriptor *a, const int *lda)            \
    {                                                                                              \
        return (struct hyla_matrix){#letter[0], *m, *n, a->base_addr, *lda};                       \
    }
DEFINE_MATRIX(s)
DEFINE_MATRIX(d)
DEFINE_MATRIX(c)
DEFINE_MATRIX(z)
DEFINE_MATRIX(i)
