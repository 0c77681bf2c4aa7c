#!/bin/bash
# How the build detects the GPUs and the CUDA toolkit, which are mocked.
. testing/unit/check.sh
unset MAKEFLAGS MAKELEVEL
mkdir -p "$scratch"/{path,build/bin,build/lib/hyla}
PATH=$scratch/path:$PATH

# mock FILE COMMANDS
mock() {
    printf '#!/bin/sh\n%s\n' "$2" >"$scratch/$1" && chmod +x "$scratch/$1"
}

# dry_run_make VERSION COMPILER_COMMAND MAKE_ARGUMENT...: what make would do.
dry_run_make() {
    mock path/nvcc "case \$1 in --version) echo 'tools, release $1, V$1.1' ;;
        --list-gpu-arch) printf 'compute_%s\n' 70 75 80 86 89 90 ;; *) $2 ;; esac"
    rm -rf "$scratch/out"
    make -n BUILD="$scratch/out" NVCC="$scratch/path/nvcc" "${@:3}" all
}

# The architectures of one compilation.
list_gencodes() {
    dry_run_make 12.0 true "$@" | grep -m 1 -e ' -c .*\.cu ' | grep -o 'code=[a-z0-9_]*' | cut -d = -f 2 | xargs
}

mock path/nvidia-smi 'printf "9.0\n8.6\n9.0\n"'
check 0 '^sm_86 sm_90a compute_90$' list_gencodes CUDA_ARCHS=native
check 0 '^sm_75 sm_80 sm_90a compute_90$' list_gencodes CUDA_ARCHS=all
check 0 '^sm_75 sm_80 sm_90a compute_90$' list_gencodes CUDA_ARCHS=native --assume-old=install deb
mock path/nvidia-smi 'echo 12.0'
check 0 '^sm_90a compute_90$' list_gencodes CUDA_ARCHS=native
mock path/nvidia-smi 'echo "No devices were found"; exit 6'
check 0 '^sm_75 sm_80 sm_90a compute_90$' list_gencodes CUDA_ARCHS=native

check 0 'cuda back end is left out: .* is CUDA 11.8, and 12.0 or later is needed' dry_run_make 11.8 true
check 0 'cuda back end is left out: CUDA 12.0 fails here: unsupported GNU version' dry_run_make 12.0 \
    'echo "host_config.h:132:2: error: #error -- unsupported GNU version!" >&2; exit 1'

# get_advice SLOT VENDOR INFO: for a machine with that display controller, where `hyla info` says so.
get_advice() {
    rm -rf "$scratch/pci" && mkdir -p "$scratch/pci/0000:$1"
    echo "$2" >"$scratch/pci/0000:$1/vendor"
    echo 0x030200 >"$scratch/pci/0000:$1/class"
    mock build/bin/hyla "echo '$3'"
    scripts/unused-gpus.sh "$scratch/build" "$scratch/pci"
}

check 0 '^$' get_advice 01:00.0 0x10de '  cuda:0    H100, 78 GiB to use'
check 0 'NVIDIA GPU.*not built.*nvidia-cuda-toolkit' get_advice 01:00.0 0x10de '  cuda      not available: not in this build'
check 0 'NVIDIA GPU.*no driver.*install nvidia-driver' get_advice 01:00.0 0x10de '  cuda      not available: no NVIDIA driver: x'
check 0 'AMD GPU.*not built.*install libclblast-dev' get_advice 01:00.0 0x1002 ''
touch "$scratch/build/lib/hyla/opencl.so"
check 0 'AMD GPU.*no OpenCL driver.*install rocm-opencl-icd' get_advice 01:00.0 0x1002 ''
check 0 '^$' get_advice 01:00.0 0x1002 '  opencl:0  gfx90a, 60 GiB to use'
check 0 'Intel GPU.*intel-opencl-icd' get_advice 03:00.0 0x8086 ''
check 0 '^$' get_advice 00:02.0 0x8086 ''
check 0 '^$' get_advice 01:00.0 0x1a03 ''

# Each of apt-get's two commands finds its lock held once. Any other error is final.
mock path/id 'echo 0'
mock path/sleep true
mock path/apt-get "[ -e '$scratch/'\$2 ] && echo \"\$2 done\" && exit; touch '$scratch/'\$2
    echo 'E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 1 (dpkg)' >&2; exit 100"
check 0 'Waiting for the lock .*update done.*Waiting for the lock .*install done' \
    env PKG_CONFIG=false scripts/install-packages.sh opencl
mock path/apt-get 'echo "E: Unable to locate package" >&2; exit 100'
check 1 'Unable to locate package$' env PKG_CONFIG=false scripts/install-packages.sh opencl

check_status
