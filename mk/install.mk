# Installing under a prefix, directly or through Debian packages.
PREFIX ?= /usr/local
MAINTAINER ?= The gpubatch project

# They have no folder of their own, which `sudo make install` would leave for root to remove.
INSTALLED_PROGRAMS = $(SHIPPED_PROGRAMS:%=$(BUILD)/%-installed)
INSTALL_SCRIPT = scripts/install.sh $(call quote,$(DESTDIR)) $(call quote,$(PREFIX))

.PHONY: install uninstall deb setup-deb
install: ## build, and install in PREFIX with man page, completion, schemas and examples
	@$(MAKE) $(PARALLEL) $(INSTALLED_PROGRAMS) $(if $(USES_CONDA),$(LIBRARY_USERS))
	@$(STAGE_ENVIRONMENT) BUILD_WITH_LIBRARIES=$(if $(USES_CONDA),$(BUILD)) \
	    $(INSTALL_SCRIPT) $(INSTALLED_PROGRAMS)

uninstall: ## remove what make install put in PREFIX
	@$(INSTALL_SCRIPT) --remove

setup-deb:
	@$(PACKAGES) install build deb

deb: ## pack the same as Debian packages
	@$(if $(USES_CONDA),$(error a .deb needs Debian's own libraries: add TOOLCHAIN=system))
	@$(MAKE) TOOLCHAIN=system setup-deb
	@$(MAKE) $(PARALLEL) $(INSTALLED_PROGRAMS) $(LOADED)
	@$(STAGE_ENVIRONMENT) scripts/deb.sh $(BUILD) $(VERSION) $(call quote,$(MAINTAINER)) \
	    $(INSTALLED_PROGRAMS)

$(BUILD)/gpubatch-installed: $(MAIN_OBJECT) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(call link_copy,../lib/gpubatch)

$(BUILD)/gpubatch-mpi-installed: $(MAIN_OBJECT) $(MPI_OBJECT) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(call link_copy,../lib/gpubatch,$(COPY_MPI_LIBS))
