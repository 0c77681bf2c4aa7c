# shellcheck shell=bash
# Helpers for the tests under mpirun.
. testing/unit/check.sh
build=$(realpath "$build")

if [[ ! -d $build/test/mpi ]]; then
    skip_suite "this build has no MPI"
fi

# There are more ranks than cores, they talk through shared memory, and Open MPI leaks at exit.
export OPENBLAS_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
export OMPI_MCA_btl_sm_single_copy_mechanism=none UCX_TLS=self,posix
export OMPI_MCA_plm=isolated HWLOC_COMPONENTS=-opencl,-gl

# Debian can have both MPIs, each with a launcher of its own.
mpirun=mpirun
if readelf --dynamic "$build/test/mpi/grid" | grep -q libmpich; then
    mpirun=$(command -v mpirun.mpich || echo mpirun)
fi

hosts=$PWD/testing/mpi/hosts/mpirun.sh

# on RANKS COMMAND...: by `launcher`, if that is set.
on() {
    timeout --kill-after=5 "${TEST_MPI_TIMEOUT:-200}" "${launcher:-$mpirun}" -n "$1" "${@:2}"
}

# run_with_device_loss COMMAND...: rank 1 loses its device. Open MPI 5.0's mpirun crashes if it is given
# a command for each rank.
run_with_device_loss() {
    # shellcheck disable=SC2016 # each rank's shell expands them
    on 2 sh -c '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || export HYLA_EMU_FAIL=40; exec "$@"' - "$@"
}

has_hosts() {
    [[ $mpirun != *mpich ]] && { ((EUID == 0)) || unshare --map-root-user true; } && return
    echo "Not run across hosts: that needs Open MPI and network namespaces."
    false
}

# for_each_transport FUNCTION: calls it for every transport and panel, on this host and, without
# TEST_ONE_HOST, across two. It gets the transports that its ranks must have used.
for_each_transport() {
    local launcher used HYLA_TRANSPORT HYLA_GRID_PANEL
    export HYLA_TRANSPORT HYLA_GRID_PANEL
    for launcher in "$mpirun" "$hosts"; do
        [[ $launcher == "$mpirun" ]] || { [[ ! ${TEST_ONE_HOST:-} ]] && has_hosts; } || continue
        for HYLA_TRANSPORT in ${TEST_TRANSPORTS:-ipc device pinned}; do
            used=$HYLA_TRANSPORT
            [[ $launcher == "$hosts" && $used == ipc ]] && used='ipc pinned'
            for HYLA_GRID_PANEL in gathered distributed; do
                "$1" "$used"
            done
        done
    done
}

# transports REPORT...: those that any has used.
transports() {
    jq -rs 'map(.transports // []) | add | unique | join(" ")' "$@"
}
