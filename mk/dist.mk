# The archive for servers with no compiler and no packages.
VERSION = $(shell sed -n 's/.*define GPUBATCH_VERSION "\(.*\)"/\1/p' src/base/version.h)
DIST_NAME = gpubatch-$(VERSION)-linux-$(shell uname -m)

.PHONY: dist
dist: $(BUILD)/dist/gpubatch $(BUILD)/gpubatch $(BUILD)/dist/loaded.so
dist: ## pack the program and its libraries as a .tar.gz
	@scripts/dist.sh $(BUILD) $(DIST_NAME) $(CUDA_RUNTIME)

# An RPATH, unlike a RUNPATH, also serves the libraries' own libraries.
$(BUILD)/dist/gpubatch: private RPATH := -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib'
$(BUILD)/dist/gpubatch: $(MAIN_OBJECT) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(LINK) $^ $(CUDA_LIBS) $(LIBS) -o $@

# Depends on what the program loads on demand, so that ldd can name those libraries too.
$(BUILD)/dist/loaded.so: FORCE
	$(call announce,LINK)
	$(Q)$(LINK) -shared -Wl,--no-as-needed -lhdf5$(if $(wildcard $(DEBIAN_HDF5)),_serial) -o $@
