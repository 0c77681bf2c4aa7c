# make          builds everything under build/
# make run      installs missing packages, builds, and runs Linpack
# make test     installs missing packages, builds, and runs the tests, some also under sanitizers
# make test-long     the same with more cases, all of them under sanitizers, ThreadSanitizer's too
# make test-clients  runs Netlib's suites in full, and NumPy, SciPy, Octave, R and Julia, on the drop-in
# make test-opencl   runs the OpenCL back end's tests in full, on PoCL
# make test-cuda     runs the tests that need an NVIDIA GPU
# make test-platforms  builds and tests with other distributions, compilers, MPIs, BLASes and CPUs
# make benchmark     regenerates the tables of docs/performance.md on a GPU; PARTS= selects some
# make install, make uninstall  with PREFIX=/usr/local and DESTDIR=
# make deb, make dist  leave a Debian package or a source archive in build/
# make lint     checks format, style and layers
# make clean
#
# One product: make lib, lapack, emu, cuda, opencl, peers, hyla, hyla-test, hyla-time, hyla-hpl,
#              kernel-test, fortran, units, dropin-tests or examples
# Options:     BUILD=directory  CUDA=no  CUDA_ARCHS="80 90"  OPENCL=no  MPI=no  HOST_BLAS=mkl
#              WERROR=1  SANITIZE=1
# Site settings are in Makefile.inc.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all programs run test test-long test-clients test-platforms benchmark clean

include Makefile.inc

BUILD ?= $(if $(SANITIZE),build/sanitize,build)

include mk/compile.mk
include mk/products.mk
include mk/cuda.mk
include mk/mpi.mk
include mk/hpl.mk
include mk/opencl.mk
include mk/install.mk
include mk/lint.mk

all: $(PRODUCTS)
	@$(if $(WITH_CUDA)$(SANITIZE),,echo "The cuda back end is left out: $(CUDA_SKIP_REASON).")
	@$(if $(WITH_OPENCL)$(SANITIZE),,echo "The opencl back end is left out: $(OPENCL_SKIP_REASON).")
	@$(if $(FC),,echo "The Fortran module is left out: gfortran was not found.")

programs: all units dropin-tests remote-tests kernel-test examples

# These build in a second make, which sees the packages that have just been installed.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

# With no GPU to run them, the kernels are compiled for one architecture only.
SINGLE_ARCH_OPTION = $(if $(GPU_ARCHS),,$(if $(filter native,$(CUDA_ARCHS)),CUDA_ARCHS=75))

run:
	@scripts/install-packages.sh build --optional opencl
	@$(MAKE) $(PARALLEL) all $(SINGLE_ARCH_OPTION)
	@$(if $(and $(WITH_CUDA),$(SINGLE_ARCH_OPTION)),echo "No NVIDIA GPU was found. To build for other machines' GPUs: make")
	@echo $(BUILD)/bin/hyla-hpl; $(BUILD)/bin/hyla-hpl; status=$$?; scripts/unused-gpus.sh $(BUILD); exit $$status

# The quick run would spend longer optimizing its sanitized build than running it.
test-long: export TEST_LONG = 1
test test-long:
	@scripts/install-packages.sh build mpi opencl pocl test python
	@$(MAKE) $(PARALLEL) programs $(SINGLE_ARCH_OPTION)
	@$(MAKE) $(PARALLEL) programs SANITIZE=1 BUILD=$(BUILD)/sanitize $(if $(filter test,$@),CFLAGS="-O0 -g1")
	@testing/run.sh $(BUILD) $(BUILD)/sanitize

test-platforms:
	@scripts/install-packages.sh build platforms
	@testing/platforms/run.sh $(BUILD)/platforms $(PLATFORMS)

test-clients:
	@scripts/install-packages.sh build mpi test python clients
	@$(MAKE) $(PARALLEL) lapack emu hyla hyla-test $(if $(filter no,$(MPI)),,mpi-tests)
	@testing/clients/run.sh $(BUILD) $(CLIENTS)

benchmark:
	@$(MAKE) $(PARALLEL) all
	@timing/benchmark.py --program $(BUILD)/bin/hyla-time docs/performance.md $(PARTS)

clean:
	rm -rf $(addprefix $(BUILD)/,bin examples include lib logs obj platforms python sanitize test wheels) \
	       $(BUILD)/hyla-*.tar.gz $(BUILD)/hyla_*.deb
