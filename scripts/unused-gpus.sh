#!/bin/sh
# Names the vendors of this machine's GPUs that a build cannot use, and what fixes that.
#
#     scripts/unused-gpus.sh BUILD [FOLDER_OF_PCI_DEVICES]
set -eu
build=$1
pci=${2:-/sys/bus/pci/devices}

# Display controllers and accelerators, less Intel's integrated graphics, which is always 00:02.0.
has_gpu() {
    for device in "$pci"/*; do
        case $(cat "$device/vendor" "$device/class" 2>/dev/null | tr '\n' ' ')$device in
        0x8086*:00:02.0) ;;
        "$1 0x03"* | "0x1002 0x12"*) [ "$(cat "$device/vendor")" != "$1" ] || return 0 ;;
        esac
    done
    return 1
}

advise() {
    printf '\nThis machine has %s GPU that Hyla cannot use: %s.\nTo fix that: %s\n' "$@"
}

# advise_opencl MAKER DRIVER_PACKAGE
advise_opencl() {
    if [ ! -e "$build/lib/hyla/opencl.so" ]; then
        advise "$1" "the OpenCL back end was not built" \
            "sudo apt-get install libclblast-dev ocl-icd-opencl-dev $2 && make run"
    elif ! echo "$info" | grep -Eq '^  opencl:[0-9]+ +.*GiB'; then
        advise "$1" "no OpenCL driver offers it" "sudo apt-get install $2 && make run"
    fi
}

advise_cuda() {
    state=$(echo "$info" | sed -n 's/^  cuda  *//p; s/^  \(cuda:[0-9]* cannot be used: \)/\1/p' | tail -n 1)
    state=${state#not available: }
    case $state in
    "not in this build")
        advise "an NVIDIA" "the CUDA back end was not built" \
            "install CUDA 12 or later (sudo apt-get install nvidia-cuda-toolkit), then make run NVCC=/path/to/nvcc" ;;
    *"driver is too old"*)
        advise "an NVIDIA" "$state" "update the driver, or make run NVCC=/path/to/an/older/nvcc" ;;
    *"no kernel image"*) advise "an NVIDIA" "$state" "make run CUDA_ARCHS=native, for a GPU from sm_75 on" ;;
    *"no NVIDIA driver"*)
        advise "an NVIDIA" "it has no driver" \
            "sudo apt-get install nvidia-driver (on Ubuntu: sudo ubuntu-drivers install), and reboot" ;;
    *) advise "an NVIDIA" "$state" "check that nvidia-smi lists it, and that CUDA_VISIBLE_DEVICES allows it" ;;
    esac
}

has_gpu 0x10de || has_gpu 0x1002 || has_gpu 0x8086 || exit 0
info=$(HYLA_DEVICES=auto "$build/bin/hyla" info 2>/dev/null) || [ -n "$info" ] || exit 0
if has_gpu 0x10de && ! echo "$info" | grep -Eq '^  cuda:[0-9]+ +.*GiB'; then advise_cuda; fi
if has_gpu 0x1002; then advise_opencl "an AMD" rocm-opencl-icd; fi
if has_gpu 0x8086; then advise_opencl "an Intel" intel-opencl-icd; fi
