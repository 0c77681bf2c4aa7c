# Leads Julia's BLAS and LAPACK calls to Hyla, which gives those that it does not offload to the library
# that had them. `hyla run julia` loads this file, and so can `include`.
module HylaForwarding

using Libdl: RTLD_LAZY, dlopen, dlsym
using LinearAlgebra: BLAS

# Hyla finds a library's function by the name that it was called by, which ends in 64_.
function forward(hyla::Ptr{Cvoid}, library::Ptr{Cvoid})
    for name in BLAS.get_config().exported_symbols
        ours, theirs = (dlsym(handle, name * "64_"; throw_error = false) for handle in (hyla, library))
        if ours !== nothing && theirs == BLAS.lbt_get_forward(name, :ilp64)
            BLAS.lbt_set_forward(name, ours, :ilp64)
        end
    end
end

if isdefined(BLAS, :lbt_get_forward)
    hyla = dlopen(joinpath(@__DIR__, "..", "libhyla_lapack.so.0"), RTLD_LAZY)
    foreach(library -> forward(hyla, library.handle), BLAS.get_config().loaded_libs)
else
    println(stderr, "hyla: nothing will be offloaded: Julia $VERSION cannot forward its BLAS calls")
end

end
