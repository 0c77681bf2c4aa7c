#!/bin/bash
# The Python package, and `hyla run --numpy`. PYTHON names an interpreter with NumPy 2 and pytest;
# otherwise one is set up in the build directory.
. testing/dropin/common.sh
export PYTHONDONTWRITEBYTECODE=1
python=${PYTHON:-$(create_python_environment "$build/wheels" numpy pytest hypothesis)}
pytest=("$python" -m pytest -q -p no:cacheprovider)

check 0 ' passed' env PYTHONPATH="$build/lib/hyla/python" "${pytest[@]}" testing/python
check 0 '^passed$' env PYTHONPATH="$build/lib/hyla/python" "$python" testing/python/manual_0_1.py

# NumPy's own inv is a gesv.
check 0 '^right$' offloading --numpy "$python" testing/python/unchanged.py
check 0 '^$' offloaded dgesv dgetri
check 0 '^right$' "$hyla" run --numpy --devices none "$python" testing/python/unchanged.py
check 0 '^2$' offloading --numpy "$python" -c \
    'import hyla, numpy; numpy.linalg.inv(numpy.eye(2)); print(hyla.count("offloaded"))'

# A program keeps its own sitecustomize, and need not import NumPy.
echo 'mine = True' >"$scratch/sitecustomize.py"
check 0 '^True False$' env PYTHONPATH="$scratch" "$hyla" run --numpy "$python" -c \
    'import sitecustomize, sys; print(sitecustomize.mine, "numpy" in sys.modules)'

# That one may chain to a further sitecustomize, and add an import hook that delegates to the others
# and whose `target` has no default.
mkdir "$scratch/chaining" && cp testing/python/chaining_site.py "$scratch/chaining/sitecustomize.py"
program='import numpy, sitecustomize; print(numpy.linalg.inv(numpy.eye(1)), sitecustomize.mine)'
PYTHONPATH=$scratch/chaining:$scratch check 0 '^\[\[1\.\]\] True$' offloading --numpy "$python" -c "$program"
check 0 '^$' offloaded dgetri

TEST_NB=8 check 0 ' passed' offloading --numpy "${pytest[@]}" --pyargs numpy.linalg \
    -m 'not slow' -k 'not openblas_threading'
check 0 '^$' offloaded {d,z}{gesv,getri,potrf,geqrf,orgqr,syevd,gesdd,gelsd}

check_status
