# Site settings. Each is found by default; change it here or on make's command line.

# CC and CXX are make's own (cc and g++).
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
FFLAGS ?= $(if $(SANITIZE),-O0,-O2) -g
NVCCFLAGS ?= -O3 -lineinfo
PKG_CONFIG ?= pkg-config
JOBS ?= $(shell nproc)

# Where `make install` puts bin, include, lib and share.
PREFIX ?= /usr/local

find_program = $(shell command -v $1)
query_package = $(shell $(PKG_CONFIG) $1 2>/dev/null)
get_system_cflags = $(patsubst -I%,-isystem %,$(call query_package,--cflags $1))

# The directories of these packages' libraries, where the loader would not look by itself.
get_private_libdirs = $(filter-out /lib /lib/% /lib64 /usr/lib /usr/lib/% /usr/lib64, \
                              $(abspath $(filter /%,$(foreach p,$1,$(call query_package,--variable=libdir $p)))))

# Fortran, for the module and the programs that use it. Empty leaves them out.
ifeq ($(origin FC),default)
FC := $(call find_program,gfortran)
endif

# StarPU. Its own dependencies are not Hyla's, so only the library itself is linked.
STARPU := $(firstword $(foreach p,starpu-1.4 starpu-1.3,$(if $(call query_package,--modversion $p),$p)))
STARPU_CFLAGS := $(call get_system_cflags,$(STARPU))
STARPU_LIBS := $(filter -L% -lstarpu-%,$(call query_package,--libs $(STARPU)))

# hwloc 2.1 or later, which StarPU needs too.
HWLOC_CFLAGS := $(call get_system_cflags,hwloc)
HWLOC_LIBS := $(call query_package,--libs hwloc)

# OpenBLAS and LAPACKE, which may be part of it. The test programs link them.
BLAS_CFLAGS := $(call get_system_cflags,openblas) $(call get_system_cflags,lapacke)
BLAS_LIBS := $(if $(call query_package,--modversion openblas), \
                  $(call query_package,--libs lapacke) $(call query_package,--libs openblas),-llapacke -lopenblas)
BLAS_LIBS := $(strip $(BLAS_LIBS))

# The default of HYLA_HOST_BLAS, which the library opens at run time.
HOST_BLAS ?= $(firstword $(wildcard $(addsuffix /libopenblas.so.0,$(call get_private_libdirs,openblas))) \
                         openblas)

# MPI, for HPL and ScaLAPACK's entry points. MPI=no leaves them out.
MPI ?= $(firstword $(foreach p,mpi-c ompi-c mpich,$(if $(call query_package,--modversion $p),$p)))
MPI_CFLAGS := $(call get_system_cflags,$(MPI))
MPI_LIBS := $(call query_package,--libs $(MPI))

# A shared ScaLAPACK for that MPI. Its tests, its benchmark and hyla-scalapack.pc link it.
SCALAPACK ?= scalapack-$(if $(findstring mpich,$(MPI_LIBS)),mpich,openmpi)
SCALAPACK_LIBS := $(or $(call query_package,--libs $(SCALAPACK)),$(call query_package,--libs scalapack))

# OpenCL and CLBlast. OPENCL=no leaves the back end out.
OPENCL ?= yes
OPENCL_CFLAGS := $(call get_system_cflags,clblast OpenCL)
OPENCL_LIBS := $(call query_package,--libs clblast OpenCL)

# Hyla's run path, so that it loads the libraries that it was built with.
PRIVATE_LIBDIRS := $(sort $(call get_private_libdirs,$(STARPU) hwloc openblas lapacke clblast \
                                                $(filter-out no,$(MPI)) $(SCALAPACK) scalapack))

# CUDA 12 or later. CUDA=no leaves the back end out.
CUDA ?= yes
NVCC := $(firstword $(call find_program,$(or $(NVCC),nvcc)) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_ROOTS := $(abspath $(addsuffix /../..,$(NVCC) $(realpath $(NVCC))))
CUDA_ROOTS += $(wildcard $(CUDA_ROOTS:%=%/targets/*-linux))
find_in_toolkit = $(patsubst %/,%,$(dir $(firstword $(wildcard $(foreach r,$(CUDA_ROOTS),$(1:%=$r/%))))))
CUDA_INCDIR := $(filter-out /usr/include,$(call find_in_toolkit,include/cuda_runtime.h))
CUDA_LIBDIR := $(call find_in_toolkit,lib64/libcublas.so lib/libcublas.so)

# Machine code for each of these, and PTX for the last, which newer GPUs compile when they load it.
# The code for 80 also runs on 86 and 89. `native` is this machine's GPUs or, if it has none, `all`.
CUDA_ARCHS ?= native
CUDA_ALL_ARCHS := 75 80 90 100 120
