/* A program that is not linked with Hyla: `ones N` multiplies matrices of ones, and checks the
   result. */
#include "testing/dropin/names.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    const bool is_correct = verify_product_of_ones(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 8);
    puts(is_correct ? "right" : "wrong");
    return !is_correct;
}
