# install, uninstall, deb and dist. To have something installed, add it to a list.

# Files of the build directory. They keep their relative paths, by which they find one another.
INSTALL_LIBRARIES += libhyla libhyla_lapack
INSTALL_BUILT += bin/hyla bin/hyla-test bin/hyla-time bin/hyla-hpl lib/hyla/emu.so lib/hyla/hyla.jl \
                 $(FOR_PYTHON:$(BUILD)/%=%)
INSTALL_IF_BUILT += lib/hyla/cuda.so lib/hyla/peers.so include/hyla.mod

# Files of the checkout, and those that go below share/doc/hyla.
INSTALL_SOURCES += $(call find_files,include,%.h %.F90 %.inc %.txt)
INSTALL_DOCUMENTS += LICENSE $(wildcard README.md CHANGELOG.md) $(call find_files,docs examples,%.md %.svg %.png %.c %.f90)

# Each is made from mk/packages/NAME.in, where @VARIABLE@ stands for one of INSTALL_VARIABLES.
INSTALL_TEMPLATES += lib/pkgconfig/hyla.pc lib/pkgconfig/hyla-lapack.pc \
                     lib/cmake/Hyla/HylaConfig.cmake lib/cmake/Hyla/HylaConfigVersion.cmake \
                     share/modulefiles/hyla/$(VERSION)
INSTALL_VARIABLES += PREFIX VERSION MAJOR STANDARD_LIBS RUN_PATH

.PHONY: install uninstall deb dist wheel-files

# What python/wheel_hook.py packs.
wheel-files: hyla emu $(if $(WITH_CUDA),cuda) $(if $(WITH_OPENCL),opencl)

ROOT = $(DESTDIR)$(PREFIX)
RUN_PATH = $(strip $(if $(filter /usr,$(PREFIX)),,-Wl$(comma)-rpath$(comma)$${libdir}) \
           $(PRIVATE_PATH))
INSTALLED = $(foreach l,$(INSTALL_LIBRARIES),lib/$l.so lib/$l.so.$(MAJOR) lib/$l.so.$(VERSION)) \
            $(INSTALL_BUILT) $(INSTALL_IF_BUILT) $(INSTALL_SOURCES) $(INSTALL_TEMPLATES) \
            $(INSTALL_DOCUMENTS:%=share/doc/hyla/%)

check_prefix = $(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX must be an absolute path))
sed_text = $(subst |,\|,$(subst &,\&,$1))
substitute = sed $(foreach v,$(INSTALL_VARIABLES),-e 's|@$v@|$(call sed_text,$($v))|g')

# The loader finds libraries in the system's own directories through a cache.
refresh_loader = $(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX)),ldconfig 2>/dev/null || true))

install: all
	@$(check_prefix)
	@set -e; root='$(ROOT)'; \
	put() { case $$2 in bin/*) mode=755 ;; *) mode=644 ;; esac; install -D -m $$mode "$$1" "$$root/$$2"; }; \
	for l in $(INSTALL_LIBRARIES:%=lib/%.so); do \
	    put $(BUILD)/$$l.$(VERSION) $$l.$(VERSION); \
	    for link in $$l $$l.$(MAJOR); do ln -sf $${l#lib/}.$(VERSION) "$$root/$$link"; done; \
	done; \
	for f in $(INSTALL_BUILT); do put $(BUILD)/$$f $$f; done; \
	for f in $(INSTALL_IF_BUILT); do [ ! -e $(BUILD)/$$f ] || put $(BUILD)/$$f $$f; done; \
	for f in $(INSTALL_SOURCES); do put $$f $$f; done; \
	for f in $(INSTALL_DOCUMENTS); do put $$f share/doc/hyla/$$f; done; \
	for f in $(INSTALL_TEMPLATES); do \
	    put /dev/null $$f; \
	    case $$f in share/modulefiles/*) name=modulefile ;; *) name=$${f##*/} ;; esac; \
	    $(substitute) mk/packages/$$name.in >"$$root/$$f"; \
	done
	@$(refresh_loader)
	@echo 'Installed in $(ROOT)'

# Removes only Hyla's own directories, and only if they are empty.
uninstall:
	@$(check_prefix)
	@set -e; root='$(ROOT)'; \
	for f in $(INSTALLED); do rm -f "$$root/$$f"; done; \
	rm -rf "$$root"/lib/hyla/python/*/__pycache__; \
	for d in include/hyla lib/hyla lib/cmake/Hyla share/doc/hyla share/modulefiles/hyla; do \
	    [ ! -d "$$root/$$d" ] || find "$$root/$$d" -type d -empty -delete; \
	done
	@$(refresh_loader)

deb: all
	@scripts/install-packages.sh deb
	@rm -rf $(BUILD)/obj/deb
	@$(MAKE) --assume-old=all install PREFIX=/usr DESTDIR=$(BUILD)/obj/deb/debian/hyla >/dev/null
	@scripts/make-deb.sh $(BUILD)/obj/deb $(VERSION) $(BUILD)

DISTRIBUTED := $(wildcard .ci .clang-format .clang-tidy .gitignore LICENSE Makefile Makefile.inc \
                          README.md CHANGELOG.md dag docs examples include kernels mk pyproject.toml python \
                          scripts src testing timing)
dist:
	@mkdir -p $(BUILD)
	@tar --create --gzip --file $(BUILD)/hyla-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
	    --exclude=__pycache__ --transform='s|^|hyla-$(VERSION)/|S' $(DISTRIBUTED)
	@echo $(BUILD)/hyla-$(VERSION).tar.gz
