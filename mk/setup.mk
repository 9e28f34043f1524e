# The targets that install things. Each does nothing when nothing is missing.
VENV := $(TOOLS)/venv

ifndef PYTHON
PYTHON := $(VENV)/bin/python
INSTALL_PYTHON := $(TOOLCHAIN_ENVIRONMENT) scripts/install-python.sh $(VENV) tests/requirements.txt
endif

ifneq ($(CUDA),no)
INSTALL_CUDA := $(TOOLCHAIN_ENVIRONMENT) CUDA_HOME=$(call quote,$(CUDA_HOME)) \
    scripts/install-cuda.sh $(OWN_CUDA)
# The simulator and the compile checks need CUDA's headers and NVRTC, even without a driver.
INSTALL_TEST_CUDA := $(INSTALL_CUDA) always
endif

# Each is one recipe, so that -j cannot start two installers at once.
.PHONY: setup setup-cuda setup-mpi setup-python setup-test-build setup-test setup-system \
    setup-lint setup-ci
setup: ## only install what make run needs
	@$(PACKAGES) install build
	@$(INSTALL_CUDA)

setup-cuda: setup ## also get CUDA without a GPU, to build for a server that has one
	@$(INSTALL_TEST_CUDA)

setup-mpi: setup
	@$(PACKAGES) install mpi

setup-python: setup
	@$(INSTALL_PYTHON)

# This is all that the tests need except Python's packages, which can install during the build.
# Python itself cannot, since getting it may change the toolchain.
setup-test-build:
	@$(PACKAGES) install build test $(if $(INSTALL_PYTHON),python)
	@$(INSTALL_TEST_CUDA)

setup-test: setup-test-build
	@$(INSTALL_PYTHON)

setup-system: setup-test
	@$(PACKAGES) install system mpi deb

setup-lint: setup-test
	@$(PACKAGES) install lint mpi

setup-ci: setup-test
	@$(PACKAGES) install lint system mpi deb portable ci
