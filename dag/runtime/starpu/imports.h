/* Replaces the imported symbols of one loaded library. Unlike a change of the environment or an
   interposed symbol, this affects no other library's code. */
#ifndef DAG_RUNTIME_STARPU_IMPORTS_H
#define DAG_RUNTIME_STARPU_IMPORTS_H

#include <stdbool.h>

/* An array of imports is terminated by an entry with a NULL name. */
struct import {
    const char *name;
    const void *address;
};

/* Returns the address of the function `name` in a shared library that libhyla depends on. Returns
   NULL if libhyla's calls bind to another definition, such as a copy that is linked into the
   program. */
const void *find_dependency_function(const char *name);

/* Returns whether the library that contains `function` imports `name`. */
bool has_import(const void *function, const char *name);

/* Runs `callback` while `imports` replace the imports of the same names in the library that
   contains `function`. If they cannot be replaced, returns false without running `callback`. If
   `callback` is NULL, the replacement is permanent. */
bool run_with_imports(const void *function, const struct import *imports, void (*callback)(void));

#endif
