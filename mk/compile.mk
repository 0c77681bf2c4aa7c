# Flags, and how a source becomes an object. V=1 shows the commands.

log_step = $(if $(V),,@echo "  $1 $(@:$(BUILD)/%=%)";) mkdir -p $(@D);
get_objects = $(patsubst %,$(BUILD)/obj/%.o,$1)
find_files = $(foreach f,$(wildcard $(1:=/*)),$(filter $2,$f) $(call find_files,$f,$2))
comma := ,

VERSION := $(shell sed -n 's/.*define HYLA_VERSION "\(.*\)"/\1/p' include/hyla/control.h)
MAJOR := $(firstword $(subst ., ,$(VERSION)))

WITH_MPI := $(if $(filter no,$(MPI)),,$(if $(MPI_LIBS),yes))

WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address$(comma)undefined -fno-sanitize-recover=all \
                               -fno-omit-frame-pointer)
INCLUDES := -I. -Iinclude
DEPEND = -MMD -MP -MF $(@:.o=.d)

C_DIALECT := -std=c11 -D_GNU_SOURCE $(INCLUDES) $(BLAS_CFLAGS) $(CPPFLAGS)
C_ALL := $(C_DIALECT) $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes -pthread -fPIC \
         -fno-semantic-interposition $(SANITIZERS) $(CFLAGS)
CXX_ALL := -std=c++11 $(INCLUDES) $(CPPFLAGS) $(WARNINGS) -pthread $(SANITIZERS) $(CXXFLAGS)
F_ALL := -std=f2018 -I$(BUILD)/include $(WARNINGS) -Wno-compare-reals $(SANITIZERS) $(FFLAGS)

# The older kind of run path also serves those libraries' own dependencies.
PRIVATE_PATH := $(if $(PRIVATE_LIBDIRS),-Wl$(comma)--disable-new-dtags) \
                $(addprefix -Wl$(comma)-rpath$(comma),$(PRIVATE_LIBDIRS))
LINK_ALL := -pthread -Wl,--as-needed $(PRIVATE_PATH) $(SANITIZERS) $(LDFLAGS)
HOST_BLAS_CFLAGS := -DHOST_BLAS='"$(HOST_BLAS)"'

NO_STARPU := StarPU 1.3 or 1.4 was not found: run scripts/install-packages.sh, or see Makefile.inc
# A StarPU that was built with CUDA includes its headers.
$(BUILD)/obj/dag/%: LAYER_CFLAGS = $(if $(STARPU_LIBS),$(STARPU_CFLAGS) $(CUDA_CFLAGS),$(error $(NO_STARPU)))
$(call get_objects,src/machine/locality.c testing/unit/locality.c): LAYER_CFLAGS = $(HWLOC_CFLAGS)
$(call get_objects,kernels/host/loader.c): LAYER_CFLAGS = $(HOST_BLAS_CFLAGS)

# Objects depend on a file that holds their flags, and that changes only when those do.
.PHONY: always
$(BUILD)/obj/host.flags: FLAGS = $(CC) $(C_ALL) $(CXX) $(CXX_ALL) $(FC) $(F_ALL) $(LINK_ALL) \
                                 $(STARPU_CFLAGS) $(MPI_CFLAGS) $(HOST_BLAS)
$(BUILD)/obj/%.flags: always
	@mkdir -p $(@D); echo '$(FLAGS)' | cmp -s - $@ || echo '$(FLAGS)' >$@

$(BUILD)/obj/%.c.o: %.c $(BUILD)/obj/host.flags
	$(call log_step,CC  ) $(CC) $(C_ALL) $(LAYER_CFLAGS) $(DEPEND) -c $< -o $@

$(BUILD)/obj/%.cpp.o: %.cpp $(BUILD)/obj/host.flags
	$(call log_step,CXX ) $(CXX) $(CXX_ALL) $(DEPEND) -c $< -o $@

$(BUILD)/obj/%.f90.o: %.f90 $(BUILD)/include/hyla.mod $(wildcard testing/unit/*.fi)
	$(call log_step,FC  ) $(FC) $(F_ALL) -J$(@D) -c $< -o $@

# The module holds interfaces and constants only, so it has no object to link.
$(BUILD)/include/hyla.mod: include/hyla.F90 $(wildcard include/hyla/*.inc) $(BUILD)/obj/host.flags
	$(call log_step,FC  ) $(FC) $(F_ALL) -J$(@D) -fsyntax-only $< && touch $@

-include $(call find_files,$(BUILD)/obj,%.d)
