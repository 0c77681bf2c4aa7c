# libhyla_scalapack. It finds the program's ScaLAPACK at run time, so it builds without one.

.PHONY: scalapack scalapack-time
PARALLEL_LIBRARY := $(BUILD)/lib/libhyla_scalapack.so
PRODUCTS += scalapack
scalapack: $(PARALLEL_LIBRARY)

# The loader puts an auxiliary library in front of the one that names it, where a needed one would
# come after the program's BLAS. So one preload also gives ScaLAPACK's BLAS calls to Hyla.
WITH_STANDARD := -Wl,--auxiliary=$(notdir $(STANDARD)).$(MAJOR) -Wl,-rpath,'$$ORIGIN'
$(PARALLEL_LIBRARY).$(VERSION): mk/libhyla_scalapack.map $(call glob_objects,src/mpi/scalapack/*.c) \
                                $(NETWORK) $(call get_objects,$(addprefix src/api/standard/,forward.c loader.c target.c)) \
                                $(LIBRARY) | $(STANDARD)
	$(call link_library,$(LIBRARY) $(WITH_STANDARD) $(MPI_LIBS) -ldl)

# ScaLAPACK is needed even by a program that calls only names that lead to Hyla.
PARALLEL_LIBS := -Wl,--push-state,--no-as-needed -lhyla_scalapack $(or $(SCALAPACK_LIBS),-lscalapack) \
                 -Wl,--pop-state
INSTALL_LIBRARIES += libhyla_scalapack
INSTALL_TEMPLATES += lib/pkgconfig/hyla-scalapack.pc
INSTALL_VARIABLES += PARALLEL_LIBS

ifneq ($(SCALAPACK_LIBS),)
mpi-tests: $(BUILD)/test/mpi/scalapack $(BUILD)/test/mpi/scalapack-eigenvalues scalapack-time
$(BUILD)/test/mpi/scalapack: $(BUILD)/obj/testing/mpi/scalapack/calls.c.o $(LIBRARY) | $(PARALLEL_LIBRARY)
	$(call link,$(CC),-L$(BUILD)/lib $(PARALLEL_LIBS) $(MPI_LIBS))

$(BUILD)/test/mpi/scalapack-eigenvalues: $(BUILD)/obj/testing/mpi/scalapack/eigenvalues.c.o
	$(call link,$(CC),$(SCALAPACK_LIBS) $(MPI_LIBS))

# It does not link Hyla, so that it can time ScaLAPACK alone.
scalapack-time: $(BUILD)/bin/scalapack-time
$(BUILD)/obj/timing/scalapack/%: LAYER_CFLAGS = $(MPI_CFLAGS) -fopenmp
$(BUILD)/bin/scalapack-time: $(call glob_objects,timing/scalapack/*.c)
	$(call link,$(CC),-fopenmp $(SCALAPACK_LIBS) $(MPI_LIBS))
endif
