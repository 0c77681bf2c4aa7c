# shellcheck shell=bash
# shellcheck disable=SC2154 # the variables are common.sh's
# Part of quick.sh: the devices that `auto` selects. mock_gpus.c explains the lists of GPUs, which
# OpenCL numbers in the order mesa, nvidia, amd, intel, intel2.

unset CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES ZE_AFFINITY_MASK

check_process_case auto
OCL_ICD_VENDORS=$scratch/none check_process_case auto
LD_PRELOAD=$mock MOCK_CARDS=amd,1002,1,60,gfx90a check_process_case signals-auto

# A copy of Hyla whose CUDA back end is the test's to choose.
mkdir -p "$scratch"/copy/{bin,lib/hyla}
cp "$build/bin/hyla" "$scratch/copy/bin"
cp -P "$build"/lib/libhyla.so* "$scratch/copy/lib"
cp "$build/lib/hyla/opencl.so" "$scratch/copy/lib/hyla"

# list_used_devices CARDS: the lines of `hyla info` about the devices taken, beside which there is a CPU.
list_used_devices() {
    POCL_DEVICES="pthread pthread pthread pthread pthread" LD_PRELOAD=$mock MOCK_CARDS=$1 \
        "$scratch/copy/bin/hyla" info | grep -E '^ +(cuda|opencl):[0-9]'
}

list_device_names() {
    list_used_devices "$1" | awk '{ print $1 }' | xargs
}

# check_selection NAMES CARDS
check_selection() {
    check 0 "^$1\$" list_device_names "$2"
}

# One GPU through two drivers: the vendor's driver is preferred, and a GPU with no address may be any.
check_selection "opencl:1 opencl:2" "mesa,1002,2,60,Radeon amd,1002,1,60,gfx90a amd,1002,2,60,gfx90a"
check_selection "opencl:1 opencl:2" "mesa,1002,0,60,Radeon amd,1002,0,60,gfx90a amd,1002,0,60,gfx90a"
check_selection "opencl:0 opencl:2" "intel,8086,1,512,Arc intel2,8086,1,512,Arc intel2,8086,2,512,Arc"

# Hidden GPUs stay hidden.
others="mesa,10de,1,80,sm_80 mesa,1002,2,60,Radeon"
check_selection "opencl:0 opencl:1" "$others"
CUDA_VISIBLE_DEVICES='' check_selection opencl:1 "$others"
ROCR_VISIBLE_DEVICES=1 check_selection opencl:0 "$others"

# A GPU that flushes subnormals is used only if it is named.
MOCK_NO_SUBNORMALS=1 check_selection '' amd,1002,1,60,gfx90a
MOCK_NO_SUBNORMALS=1 HYLA_DEVICES=opencl:0 check_selection opencl:0 amd,1002,1,60,gfx90a

# Double precision is fast on some GPUs only.
check 0 'sm_90.* 4736 GFLOP.*sm_89.* 320 GFLOP.*gfx90a.* 2368 GFLOP.*gfx1100.* 640 GFLOP' list_used_devices \
    "nvidia,10de,1,100,sm_90 nvidia,10de,2,100,sm_89 amd,1002,3,100,gfx90a amd,1002,4,100,gfx1100"

# With emu as a mock of the CUDA back end. Ranks divide what is left without NVIDIA's and the integrated GPU.
cp "$build/lib/hyla/emu.so" "$scratch/copy/lib/hyla/cuda.so"
mixed="nvidia,10de,1,80,sm_80 nvidia,10de,2,80,sm_80 amd,1002,3,60,gfx90a intel,8086,4,24,UHD"
check_selection "cuda:0 opencl:2" "$mixed"
MPI_LOCALNRANKS=2 MPI_LOCALRANKID=0 check_selection cuda:0 "$mixed"
MPI_LOCALNRANKS=2 MPI_LOCALRANKID=1 check_selection opencl:2 "$mixed"
