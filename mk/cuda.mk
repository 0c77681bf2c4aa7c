# The CUDA back end, the peers that hyla-time compares with, and the tests that need a GPU.

ifeq ($(CUDA),no)
CUDA_SKIP_REASON := CUDA=no
else ifeq ($(NVCC),)
CUDA_SKIP_REASON := nvcc was not found
else ifeq ($(SANITIZE),)
CUDA_SKIP_REASON := $(shell scripts/probe-nvcc.sh $(BUILD)/obj $(NVCC) $(NVCCFLAGS))
endif
WITH_CUDA := $(if $(CUDA_SKIP_REASON)$(SANITIZE),,yes)

CUDA_CFLAGS := $(CUDA_INCDIR:%=-isystem %)

# The toolkit's directory is named so that no stub on LIBRARY_PATH is linked in its place.
CUDA_LIBS := $(foreach d,$(CUDA_LIBDIR),-L$d -Wl,-rpath,$d) -Wl,--exclude-libs,ALL -lcublas \
             -lcudart_static -ldl -lrt

ifdef WITH_CUDA
KNOWN_ARCHS := $(subst compute_,,$(shell $(NVCC) --list-gpu-arch))
# A package is for other machines too.
GPU_ARCHS := $(if $(filter deb,$(MAKECMDGOALS)),,$(shell scripts/list-gpu-archs.sh $(KNOWN_ARCHS)))
NATIVE_ARCHS := $(or $(GPU_ARCHS),$(filter $(KNOWN_ARCHS),$(CUDA_ALL_ARCHS)))
ARCHS := $(patsubst native,$(NATIVE_ARCHS),$(subst $(comma), ,$(CUDA_ARCHS)))
ARCHS := $(patsubst all,$(filter $(KNOWN_ARCHS),$(CUDA_ALL_ARCHS)),$(ARCHS))

# 90a is for the same GPUs as 90, and has Hopper's widest matrix instructions.
NVCC_ALL := -std=c++17 $(INCLUDES) $(CPPFLAGS) --threads 0 -Xfatbin -compress-all \
            $(foreach a,$(ARCHS:90=90a),-gencode arch=compute_$a,code=sm_$a) \
            $(foreach a,$(lastword $(ARCHS)),-gencode arch=compute_$a,code=compute_$a) \
            $(addprefix -Xcompiler=,-fPIC $(WARNINGS)) $(if $(WERROR),-Werror all-warnings) \
            $(NVCCFLAGS)

# They are built first, since they take longest to compile.
PRODUCTS := cuda $(if $(wildcard $(or $(CUDA_INCDIR),/usr/include)/cusolverDn.h),peers) $(PRODUCTS)
programs: cuda-tests
endif

$(BUILD)/obj/cuda.flags: FLAGS = $(NVCC) $(NVCC_ALL)
$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/obj/cuda.flags
	$(call log_step,NVCC) $(NVCC) $(NVCC_ALL) $(DEPEND) -c $< -o $@

$(eval $(call product,cuda,lib/hyla/cuda.so,$(call glob_objects,kernels/cuda/*.cu)))
$(BUILD)/lib/hyla/cuda.so: mk/backend.map
	$(call log_step,LINK) $(CXX) $(SHARED) $(INPUTS) $(CUDA_LIBS) -o $@

$(eval $(call product,peers,lib/hyla/peers.so,$(call glob_objects,timing/peers/*.cu)))
$(BUILD)/lib/hyla/peers.so:
	$(call log_step,LINK) $(CXX) $(SHARED) $(INPUTS) $(CUDA_LIBS) -lcusolver -o $@

.PHONY: cuda-tests test-cuda
MOCK_DRIVER_TESTS := $(addprefix $(BUILD)/test/cuda/,shared_memory exclusive_memory initialization)
cuda-tests: cuda emu lapack $(addprefix $(BUILD)/test/cuda/,program coexistence streams) \
            $(MOCK_DRIVER_TESTS) $(BUILD)/bin/stream-time

$(BUILD)/obj/testing/cuda/% $(BUILD)/obj/timing/stream/%: LAYER_CFLAGS = $(CUDA_CFLAGS)
$(BUILD)/test/cuda/%: RPATH := -Wl,-rpath,'$$ORIGIN/../../lib'
$(addprefix $(BUILD)/test/cuda/,program coexistence): $(BUILD)/test/cuda/%: \
        $(BUILD)/obj/testing/cuda/%.c.o $(LIBRARY)
	$(call link,$(CXX),$(CUDA_LIBS))

$(BUILD)/test/cuda/streams: $(call get_objects,testing/cuda/streams.c) $(COMMON) $(LIBRARY)
	$(call link,$(CXX),$(CUDA_LIBS) $(BLAS_LIBS))

$(BUILD)/bin/stream-time: $(call glob_objects,timing/stream/*.c) $(LIBRARY)
	$(call link,$(CXX),$(CUDA_LIBS))

$(BUILD)/test/cuda/libcuda.so.1: $(call get_objects,testing/cuda/mock_driver.c)
	$(call log_step,LINK) $(CC) $(SHARED) -Wl,-soname,$(@F) $(INPUTS) -o $@

$(MOCK_DRIVER_TESTS): $(BUILD)/test/cuda/%: $(BUILD)/obj/testing/cuda/%.c.o $(LIBRARY) \
                                            $(BUILD)/test/cuda/libcuda.so.1
	$(call link,$(CC),$(lastword $^) -Wl$(comma)-rpath$(comma)'$$ORIGIN')

test-cuda:
	@scripts/install-packages.sh build mpi test
	@$(MAKE) $(PARALLEL) programs
	@testing/cuda/gpu.sh $(BUILD)
