# The solver for stock HPL, and what hyla-hpl shares with it.

LINPACK := $(call get_objects,src/mpi/hpl/linpack.c)

# hyla-hpl is linked again when MPI is enabled or disabled.
$(BUILD)/obj/mpi.flags: FLAGS = $(WITH_MPI)
$(BUILD)/bin/hyla-hpl: $(LINPACK) $(call get_objects,testing/burn/nvml.c) $(BUILD)/obj/mpi.flags
$(BUILD)/test/hpl_input: $(call get_objects,timing/hpl/input.c)

ifdef WITH_MPI
$(BUILD)/obj/timing/hpl/launch/%: LAYER_CFLAGS = $(MPI_CFLAGS)
$(BUILD)/bin/hyla-hpl: $(call get_objects,timing/hpl/launch/mpi.c) $(NETWORK)
$(BUILD)/bin/hyla-hpl: PROGRAM_LIBS = $(MPI_LIBS)

.PHONY: hpl
hpl: $(BUILD)/lib/libhyla_hpl.so
ORIGIN_RPATH := -Wl,-rpath,'$$ORIGIN'
$(BUILD)/lib/libhyla_hpl.so.$(VERSION): mk/libhyla_hpl.map $(call get_objects,src/mpi/hpl/wrap.c) \
                                        $(LINPACK) $(NETWORK) $(LIBRARY)
	$(call link_library,$(LIBRARY) $(ORIGIN_RPATH) $(MPI_LIBS))

PRODUCTS += hpl
INSTALL_LIBRARIES += libhyla_hpl
INSTALL_TEMPLATES += lib/pkgconfig/hyla-hpl.pc
INSTALL_VARIABLES += BLAS_LIBS
else
$(BUILD)/bin/hyla-hpl: $(call get_objects,timing/hpl/launch/none.c)
endif
