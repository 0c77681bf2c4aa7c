# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the scripts that source this
# Two PoCL devices and no other driver, with a cache that starts cold.

# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/../suites/common.sh"
unset "${!HYLA_@}"

if [[ ! -e $build/lib/hyla/opencl.so || ! -e /etc/OpenCL/vendors/pocl.icd ]]; then
    skip_suite "this needs the opencl back end and PoCL"
fi
export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd POCL_DEVICES="pthread pthread"
export XDG_CACHE_HOME=${TEST_CACHE:-$scratch}

# Otherwise PoCL compiles each kernel a second time, for the size of its work-groups.
export POCL_WORK_GROUP_SPECIALIZATION=0

two=(--devices "opencl:0,opencl:1")
mock=$(realpath "$build/test/opencl/mock.so")

# check_process_case CASE: a case of process.c passes.
check_process_case() {
    check 0 '^[0-9]+ checks, 0 wrong$' "$build/test/opencl/process" "$1"
}
