#!/bin/bash
# A wheel of a git URL builds, and works outside the checkout. It is of the files as they are now.
. testing/dropin/common.sh
python=$(create_python_environment "$scratch/venv" numpy)
mkdir "$scratch/source" && cp -r LICENSE Makefile Makefile.inc README.md pyproject.toml \
    dag include kernels mk python scripts src testing "$scratch/source" && cd "$scratch" || exit
git -C source init --quiet && git -C source add . &&
    git -C source -c user.name=test -c user.email=test@example.org commit --quiet --message test

unset MAKEFLAGS BUILD WERROR
export CUDA=no OPENCL=no MPI=no CFLAGS=-O0
pip=("$python" -m pip --disable-pip-version-check)
check 1 'Missing packages:.* libstarpu-dev' env PKG_CONFIG_LIBDIR=/nonexistent "${pip[@]}" install ./source
check 0 'Successfully built hyla' "${pip[@]}" wheel --no-deps --wheel-dir . "git+file://$scratch/source"
rm -rf source
check 0 'Successfully installed hyla' "${pip[@]}" install hyla-*-linux_*.whl

export HYLA_DEVICES=emu HYLA_OFFLOAD=always
program='import hyla, numpy; print(hyla.linalg.inv(numpy.array([[2.]])), hyla.count("offloaded"))'
check 0 '^\[\[0.5\]\] 2$' "$python" -c "$program"
check 0 'dgetri +1 +1 ' venv/bin/hyla run --numpy --report "$python" "$checkout/testing/python/unchanged.py"

# As on a machine that lacks StarPU.
sed -i 's/libstarpu-1\../libstarpu-0.0/' venv/lib/*/site-packages/hyla/lib/libhyla.so.0
check 1 'install libstarpu-dev' venv/bin/hyla info

check_status
