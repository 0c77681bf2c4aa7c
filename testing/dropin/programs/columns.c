/* With LIBRARY, a slow COPY, of elements of SIZE bytes, that counts its calls. Otherwise a
   program that copies matrices column by column, checks them, and prints how many of the calls
   reached that library: all, some or none.

       columns transpose|pause|shift|backward|short */
#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef COPY
#define COPY dcopy_
#define INTEGER int32_t
#define SIZE 8
#endif

typedef void routine(const INTEGER *n, const char *x, const INTEGER *incx, char *y,
                     const INTEGER *incy);
routine COPY;
extern int library_call_count __attribute__((weak));

#ifdef LIBRARY
int library_call_count;

void COPY(const INTEGER *n, const char *x, const INTEGER *incx, char *y, const INTEGER *incy)
{
    for (int64_t i = 0; i < *n; i++)
        memmove(y + i * *incy * SIZE, x + (*incx < 0 ? i - *n + 1 : i) * *incx * SIZE, SIZE);
    library_call_count++;
    usleep(2000);
}
#else
enum { COLUMNS = 400 };

static char *get_element(char *matrix, int64_t index)
{
    return matrix + index * SIZE;
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    const bool shifts = strcmp(mode, "shift") == 0, backward = strcmp(mode, "backward") == 0;
    const INTEGER n = strcmp(mode, "short") == 0 ? 100 : 2053, one = 1;
    const INTEGER row_stride = backward ? -COLUMNS : COLUMNS;
    const size_t bytes = (size_t)n * COLUMNS * SIZE;
    char *a = malloc(3 * bytes + SIZE), *b = a + bytes, *second_copy = b + bytes;
    if (!a)
        return 1;
    for (size_t i = 0; i < bytes; i++)
        a[i] = (char)(i * 2654435761u >> 13);
    memcpy(second_copy, a, bytes);
    feclearexcept(FE_ALL_EXCEPT);

    for (int64_t j = 0; j < COLUMNS; j++) {
        if (shifts)
            COPY(&n, get_element(second_copy, j * n + 1), &one, get_element(second_copy, j * n),
                 &one);
        else
            COPY(&n, get_element(a, j), &row_stride, get_element(b, j * n), &one);
        if (strcmp(mode, "pause") == 0)
            usleep(100);
    }
    bool is_correct = !shifts || memcmp(second_copy, get_element(a, 1), bytes - SIZE) == 0;
    for (int64_t j = 0; j < COLUMNS && !shifts; j++)
        for (int64_t i = 0; i < n; i++)
            is_correct &= !memcmp(get_element(b, j * n + (backward ? n - 1 - i : i)),
                                  get_element(a, i * COLUMNS + j), SIZE);
    const int first_pass_call_count = &library_call_count ? library_call_count : 0;

    if (strcmp(mode, "transpose") == 0) {
        memset(second_copy, 0, bytes);
        for (int64_t j = 0; j < COLUMNS; j++)
            COPY(&n, get_element(b, j * n), &one, get_element(second_copy, j), &row_stride);
        is_correct &= memcmp(second_copy, a, bytes) == 0;
    }
    is_correct &= !fetestexcept(FE_ALL_EXCEPT);
    printf("%s, %s\n", is_correct ? "right" : "wrong",
           first_pass_call_count == COLUMNS ? "all"
           : first_pass_call_count > 0      ? "some"
                                            : "none");
    free(a);
    return 0;
}
#endif
