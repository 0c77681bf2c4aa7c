/* In C11 the type-generic names take their type from the matrix arguments. */
#include "testing/unit/generic.h"

int main(void)
{
    return test_generic_names();
}
