# Format and static checks. `make tidy/src/machine/settings.c` runs clang-tidy on one file.

DIRECTORIES := dag examples include kernels python scripts src testing timing
FORMATTED := $(call find_files,$(DIRECTORIES),%.c %.h %.cpp %.cu %.cuh) \
             $(call find_files,$(filter-out include,$(DIRECTORIES)),%.inc)
TIDIED := $(filter-out $(if $(NVCC),,testing/cuda/% timing/stream/%) \
                       $(if $(OPENCL_LIBS),,kernels/opencl/% testing/opencl/% timing/opencl/%),$(filter %.c,$(FORMATTED)))
SCRIPTS := .ci/run $(call find_files,$(DIRECTORIES),%.sh)
PYTHON := $(strip $(call find_files,$(DIRECTORIES),%.py))

.PHONY: lint lint-format lint-layers lint-shell lint-python $(TIDIED:%=tidy/%)

lint:
	@scripts/install-packages.sh build mpi opencl lint $(if $(PYTHON),python)
	@$(MAKE) $(PARALLEL) --keep-going lint-format lint-layers lint-shell lint-python $(TIDIED:%=tidy/%)

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

lint-layers:
	@scripts/check-layers.sh

lint-shell:
	@shellcheck --external-sources $(SCRIPTS)

# Nearly all of clang-tidy's time goes to following paths through loops, until it has seen so many
# states of a function. Its own default is 225000.
TIDY_STATES ?= 75000

$(TIDIED:%=tidy/%): tidy/%:
	@echo "  TIDY $*"; clang-tidy --quiet $* -- $(C_DIALECT) $(STARPU_CFLAGS) $(CUDA_CFLAGS) \
	    $(HWLOC_CFLAGS) $(MPI_CFLAGS) $(OPENCL_CFLAGS) $(HOST_BLAS_CFLAGS) \
	    -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STATES)

# Debian has no ruff, so the Python tools come from PyPI, into the build directory.
TOOLS := $(BUILD)/python/bin
$(TOOLS)/ruff:
	python3 -m venv $(BUILD)/python && $(TOOLS)/pip install --quiet ruff mypy numpy

lint-python: $(if $(PYTHON),$(TOOLS)/ruff)
ifneq ($(PYTHON),)
	@$(TOOLS)/ruff check --no-cache $(PYTHON)
	@$(TOOLS)/ruff format --no-cache --check $(PYTHON)
	@$(TOOLS)/mypy --strict --ignore-missing-imports --cache-dir /dev/null $(filter-out testing/python/%,$(PYTHON))
endif
