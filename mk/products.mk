# What is built, and from which directories. A new source file needs no change here.

LIBRARY := $(BUILD)/lib/libhyla.so
STANDARD := $(BUILD)/lib/libhyla_lapack.so
FOR_JULIA := $(BUILD)/lib/hyla/hyla.jl
FOR_PYTHON := $(addprefix $(BUILD)/lib/hyla/,$(wildcard python/*/*.py python/*/py.typed))

glob_objects = $(call get_objects,$(sort $(wildcard $1)))
HOST := $(call glob_objects,kernels/base/*.c kernels/host/*.c kernels/ops/*.c)
COMMON := $(BUILD)/obj/testing/common.a

# $(call product,NAME,FILE,OBJECTS): `make NAME` builds FILE, if there are sources for it.
define product
.PHONY: $1
$1: $(if $3,$(BUILD)/$2)
$(BUILD)/$2: $3
endef

# The generated declarations are committed, so that building Hyla needs no Python.

.PHONY: signatures
signatures:
	scripts/generate_signatures.py include/hyla/routines.txt include/hyla

# The libraries. They stay loaded after dlclose, because they may have started threads.

.PHONY: lib lapack fortran
lib: $(LIBRARY)
lapack: $(STANDARD) $(LIBRARY) $(FOR_JULIA) $(FOR_PYTHON)
fortran: $(if $(FC),$(BUILD)/include/hyla.mod)

# clang leaves a sanitizer's functions to the program.
SHARED := -shared $(if $(findstring -fsanitize,$(LINK_ALL)),,-Wl$(comma)-z$(comma)defs) -Wl,-z,nodelete $(LINK_ALL)
INPUTS = $(filter %.o,$^) $(filter %.a,$^) $(addprefix -Wl$(comma)--version-script=,$(filter %.map,$^))
link_library = $(call log_step,LINK) $(CC) $(SHARED) -Wl,-soname,$(@F:.$(VERSION)=.$(MAJOR)) $(INPUTS) $1 -o $@

$(LIBRARY).$(VERSION): mk/libhyla.map $(HOST) \
                       $(call glob_objects,$(filter-out src/cli/% src/mpi/% src/api/standard/%,$(call find_files,src dag kernels/sim,%.c)))
	$(call link_library,$(STARPU_LIBS) $(HWLOC_LIBS) -ldl -lm)

# It opens libhyla at the first call.
$(STANDARD).$(VERSION): mk/libhyla_lapack.map $(call glob_objects,src/api/standard/*.c)
	$(call link_library,-ldl)

$(FOR_JULIA): src/api/standard/hyla.jl
	$(call log_step,COPY) cp $< $@

$(FOR_PYTHON): $(BUILD)/lib/hyla/%: %
	$(call log_step,COPY) cp $< $@

# A program may call only names that lead to Hyla, or none. It needs all of these in either case.
STANDARD_LIBS := -Wl,--push-state,--no-as-needed -lhyla_lapack $(BLAS_LIBS) -Wl,--pop-state

$(BUILD)/lib/lib%.so: $(BUILD)/lib/lib%.so.$(VERSION)
	@ln -sf $(<F) $@.$(MAJOR) && ln -sf $(<F) $@

# The checking back end.

$(eval $(call product,emu,lib/hyla/emu.so,$(call glob_objects,kernels/emu/*.c kernels/ops/contract.c)))

$(BUILD)/lib/hyla/emu.so: mk/backend.map
	$(call log_step,LINK) $(CC) $(SHARED) $(INPUTS) -lm -o $@

# Programs. Each gets only the libraries that it calls, and finds Hyla relative to itself.

$(eval $(call product,hyla,bin/hyla,$(call glob_objects,src/cli/*.c testing/burn/*.c)))
$(eval $(call product,hyla-test,bin/hyla-test,$(call glob_objects,testing/harness/*.c)))
$(eval $(call product,hyla-time,bin/hyla-time,$(call glob_objects,timing/time/*.c)))
$(eval $(call product,hyla-hpl,bin/hyla-hpl,$(call glob_objects,timing/hpl/*.c)))
$(eval $(call product,hyla-conditioning,bin/hyla-conditioning,$(call glob_objects,timing/conditioning/*.c)))
$(eval $(call product,kernel-test,test/kernel-test,$(call glob_objects,testing/kernels/*.c)))

RPATH := -Wl,-rpath,'$$ORIGIN/../lib'
link = $(call log_step,LINK) $1 $(LINK_ALL) $(INPUTS) $(filter %.so,$^) $(RPATH) $2 -ldl -lm -o $@

$(COMMON): $(call glob_objects,testing/common/*.c testing/routines/*.c src/cli/flags.c)
	$(call log_step,AR  ) rm -f $@; $(AR) rcs $@ $^

$(addprefix $(BUILD)/bin/,hyla-test hyla-time hyla-hpl hyla-conditioning): $(COMMON) $(LIBRARY)
	$(call link,$(CC),$(BLAS_LIBS) $(PROGRAM_LIBS))

$(BUILD)/bin/hyla: $(LIBRARY) | $(STANDARD) $(FOR_JULIA) $(FOR_PYTHON)
	$(call link,$(CC))

$(BUILD)/test/kernel-test: $(HOST)
	$(call link,$(CC),$(BLAS_LIBS))

# One program per source: NAME.c becomes NAME, NAME.cpp NAME-cpp, and NAME.f90 NAME-f90.

LANGUAGES := c cpp $(if $(FC),f90)
list_programs = $(subst .,-,$(patsubst %.c,%,$(notdir $(wildcard $(LANGUAGES:%=$1/*.%)))))

define one_per_source
.PHONY: $1
$1: $(addprefix $(BUILD)/$3/,$(call list_programs,$2))
$(BUILD)/$3/%: $(BUILD)/obj/$2/%.c.o $5 $(LIBRARY)
	$$(call link,$(CC),$4)
$(BUILD)/$3/%-cpp: $(BUILD)/obj/$2/%.cpp.o $(LIBRARY)
	$$(call link,$(CXX),$4)
$(BUILD)/$3/%-f90: $(BUILD)/obj/$2/%.f90.o $(LIBRARY)
	$$(call link,$(FC),$4)
endef

$(eval $(call one_per_source,units,testing/unit,test,$$(PROGRAM_LIBS) $$(BLAS_LIBS),$(COMMON)))
$(eval $(call one_per_source,examples,examples,examples))

$(BUILD)/test/settings: $(call get_objects,kernels/base/process_handlers.c)
$(BUILD)/test/simulator: $(HOST) $(call glob_objects,kernels/sim/*.c)
$(BUILD)/test/stored_profiles: $(HOST) $(call glob_objects,kernels/sim/*.c src/machine/profile.c)
$(BUILD)/test/locality: $(HOST) $(call glob_objects,src/machine/locality.c)
$(BUILD)/test/locality: PROGRAM_LIBS = $(HWLOC_LIBS)

$(BUILD)/obj/testing/unit/nested.c.o: LAYER_CFLAGS = -fopenmp
$(BUILD)/test/traffic: $(call glob_objects,testing/unit/model/*.c)
$(BUILD)/test/nested: PROGRAM_LIBS = -fopenmp
$(BUILD)/test/no_memory: PROGRAM_LIBS = -L$(BUILD)/lib $(STANDARD_LIBS)
$(BUILD)/test/no_memory: | $(STANDARD)

# The tests of remote devices, which their scripts run.

.PHONY: remote-tests
remote-tests: $(patsubst testing/%.c,$(BUILD)/test/%,$(wildcard testing/remote/*.c))
$(BUILD)/test/remote/%: RPATH := -Wl,-rpath,'$$ORIGIN/../../lib'
$(BUILD)/test/remote/%: $(BUILD)/obj/testing/remote/%.c.o $(call get_objects,src/remote/channel.c) $(COMMON) $(LIBRARY)
	$(call link,$(CC),$(BLAS_LIBS))

# Programs that call the standard names, linked as pkg-config would have them.

.PHONY: dropin-tests
dropin-tests: $(patsubst testing/dropin/%.c,$(BUILD)/test/dropin-%,$(wildcard testing/dropin/*.c))
$(BUILD)/obj/testing/dropin/%: LAYER_CFLAGS = -fopenmp
$(BUILD)/test/dropin-%: $(BUILD)/obj/testing/dropin/%.c.o $(LIBRARY) | $(STANDARD)
	$(call link,$(CC),-fopenmp -L$(BUILD)/lib $(STANDARD_LIBS))

PRODUCTS := lib lapack fortran emu hyla hyla-test hyla-time hyla-hpl hyla-conditioning
