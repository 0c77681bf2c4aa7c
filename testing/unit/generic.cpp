/* In C++ the untyped names take their type from the matrices. */
#include "testing/unit/generic.h"

int main()
{
    return test_generic_names();
}
