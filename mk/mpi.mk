# What needs MPI. Without it, all of this is left out.

ifdef WITH_MPI
NETWORK := $(call get_objects,src/mpi/network.c src/mpi/cuda_support.c)
$(BUILD)/obj/src/mpi/% $(BUILD)/obj/testing/mpi/%: LAYER_CFLAGS = $(MPI_CFLAGS)

# Test programs that need mpirun. The scripts in testing/mpi start them.
.PHONY: mpi-tests
programs: mpi-tests
mpi-tests: $(patsubst testing/mpi/%.c,$(BUILD)/test/mpi/%,$(wildcard testing/mpi/*.c))
$(BUILD)/test/mpi/grid: $(NETWORK)
$(BUILD)/test/mpi/%: RPATH = -Wl,-rpath,'$$ORIGIN/../../lib'
$(BUILD)/test/mpi/%: $(BUILD)/obj/testing/mpi/%.c.o $(LIBRARY)
	$(call link,$(CC),$(MPI_LIBS) $(BLAS_LIBS))

include mk/scalapack.mk
endif
