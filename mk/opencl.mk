# The OpenCL back end and its tests.

OPENCL_SKIP_REASON := $(if $(filter no,$(OPENCL)),OPENCL=no,$(if $(OPENCL_LIBS),,CLBlast was not found))
WITH_OPENCL := $(if $(OPENCL_SKIP_REASON)$(SANITIZE),,yes)

OPENCL_OBJECTS := $(call glob_objects,kernels/opencl/*.c kernels/base/cache_directory.c)
$(eval $(call product,opencl,lib/hyla/opencl.so,$(OPENCL_OBJECTS)))
$(eval $(call product,clblast-gemm,test/opencl/clblast-gemm,$(call glob_objects,timing/opencl/*.c)))

$(foreach d,kernels testing timing,$(BUILD)/obj/$d/opencl/%): LAYER_CFLAGS = $(OPENCL_CFLAGS)
$(call get_objects,kernels/opencl/programs.c): kernels/opencl/parameters.h $(wildcard kernels/opencl/*.cl)

$(BUILD)/lib/hyla/opencl.so: mk/backend.map
	$(call log_step,LINK) $(CC) $(SHARED) $(INPUTS) $(OPENCL_LIBS) -lm -o $@

$(BUILD)/test/opencl/clblast-gemm: $(OPENCL_OBJECTS)
	$(call link,$(CC),$(OPENCL_LIBS))

$(BUILD)/test/opencl/mock.so: $(call glob_objects,testing/opencl/mock*.c)
	$(call log_step,LINK) $(CC) $(SHARED) $(INPUTS) $(OPENCL_LIBS) -ldl -o $@

$(BUILD)/test/opencl/process: RPATH := -Wl,-rpath,'$$ORIGIN/../../lib'
$(BUILD)/test/opencl/process: $(call get_objects,testing/opencl/process.c) $(LIBRARY)
	$(call link,$(CC))

.PHONY: opencl-tests test-opencl
opencl-tests: opencl emu hyla hyla-test kernel-test clblast-gemm \
              $(addprefix $(BUILD)/test/opencl/,mock.so process) $(BUILD)/test/process

test-opencl:
	@scripts/install-packages.sh build opencl pocl
	@$(MAKE) $(PARALLEL) opencl-tests
	@testing/opencl/quick.sh $(BUILD)
	@testing/opencl/full.sh $(BUILD)

INSTALL_IF_BUILT += lib/hyla/opencl.so

ifdef WITH_OPENCL
PRODUCTS += opencl
programs: opencl-tests
endif
