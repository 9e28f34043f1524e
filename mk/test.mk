# The test suites. Each public target installs and builds, then a second make runs the suite.
SIM_PROGRAM := $(if $(and $(CUDA_VERSION),$(wildcard tests/sim/sim.mk)),$(BUILD)/gpubatch-sim)
# One more than there are cores, since many tests wait for a timer or a server.
TEST_WORKERS ?= $(shell nproc | awk '{ print ($$1 > 7 ? 8 : $$1 + 1) }')

TEST_ENVIRONMENT := GPUBATCH=$(call quote,$(abspath $(BUILD)/gpubatch)) \
    $(if $(SIM_PROGRAM),GPUBATCH_SIM=$(call quote,$(abspath $(SIM_PROGRAM))))
# Without bytecode each worker compiles SciPy and pandas anew, which takes a quarter of a minute.
TEST_ENVIRONMENT += PYTHONDONTWRITEBYTECODE= \
    PYTHONPYCACHEPREFIX=$(call quote,$(abspath $(TOOLS)/bytecode))
RUN_TESTS = $(TEST_ENVIRONMENT) $(TEST_LAUNCHER) $(PYTHON) scripts/run_tests.py

# The tests with a mark. Naming their files spares pytest the loading of all others.
marked = -m $1 $(shell grep -rlw --include='test_*.py' mark.$1 tests)

# CORE=1 is what CI has the time to run under the address sanitizer, besides the unit programs: the
# readers of foreign bytes, the paths of failures, device code, and each operation in random jobs.
SANITIZER_CORE := $(addprefix tests/,sim/test_failures.py sim/test_failover.py \
    sim/test_device_code.py resume formats jobs/test_bad_input.py jobs/test_sweeps.py \
    jobs/test_journal.py jobs/test_random_jobs.py)

TEST_SELECTION := -m 'not system'
TESTED_PROGRAMS := $(BUILD)/gpubatch $(SIM_PROGRAM)
TESTED_UNITS := $(if $(filter tsan,$(VARIANT)),,$(UNIT_PROGRAMS))

ifeq ($(SUITE),system)
SIM_MPI_PROGRAM := $(and $(MPI_PROGRAM),$(SIM_PROGRAM),$(BUILD)/gpubatch-sim-mpi)
TEST_ENVIRONMENT += $(if $(MPI_PROGRAM),GPUBATCH_MPI=$(call quote,$(abspath $(MPI_PROGRAM)))) \
    $(if $(SIM_MPI_PROGRAM),GPUBATCH_SIM_MPI=$(call quote,$(abspath $(SIM_MPI_PROGRAM))))
TEST_SELECTION := $(call marked,system)
TESTED_PROGRAMS += $(MPI_PROGRAM) $(SIM_MPI_PROGRAM)
TESTED_UNITS :=
endif

# A sanitizer's default exit status, 1, is also one of the program's own.
ifeq ($(VARIANT),asan)
# The CUDA driver maps memory in the shadow gap. And gcc 12's leak checker crashes when it misjudges
# the size of a loaded library's thread-local block, unless it leaves those to the loader.
ASAN_SETTINGS := protect_shadow_gap=0:intercept_tls_get_addr=0:allocator_may_return_null=1
TEST_ENVIRONMENT += ASAN_OPTIONS=exitcode=99:$(ASAN_SETTINGS) \
    UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
TEST_SELECTION := -m 'not slow and not system' $(if $(CORE),$(SANITIZER_CORE))
else ifeq ($(VARIANT),tsan)
TEST_ENVIRONMENT += TSAN_OPTIONS=exitcode=99:halt_on_error=1:atexit_sleep_ms=0:allocator_may_return_null=1
TEST_SELECTION := $(call marked,threads)
endif

ifneq ($(SANITIZE),)
TEST_ENVIRONMENT += GPUBATCH_SANITIZER=$(VARIANT)
# gcc 12's sanitizers crash at start-up under the wider address randomisation of new kernels.
TEST_LAUNCHER := $(shell setarch -R true 2>/dev/null && echo setarch -R)
# The set-up scripts' tests run none of the sanitized code.
TEST_SELECTION += --ignore tests/setup
endif

.PHONY: test test-system sanitize test-gpu bench budgets test-programs test-python run-tests
test: setup-test-build ## install what is missing, build, and run the tests
	@$(MAKE) $(PARALLEL) run-tests

# Apart from `make test`, because it installs servers and a browser.
test-system: setup-system ## install and test with Chromium, sshd, Slurm, MPI and dpkg
	@$(MAKE) $(PARALLEL) SUITE=system run-tests

# With CORE=1 the thread sanitizer takes the SIMD loops, half of a build, from the plain program.
sanitize: setup-test ## run the tests under the address, undefined-behaviour and thread sanitizers
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/asan VARIANT=asan run-tests
	@$(if $(CORE),$(MAKE) $(PARALLEL) all)
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/tsan VARIANT=tsan $(if $(CORE),SIMD_BUILD=$(BUILD)) run-tests

# One at a time: a GPU in exclusive mode admits one process.
test-gpu: setup-python ## run the tests that need a GPU; without one they fail
	@$(MAKE) $(PARALLEL) all
	@GPUBATCH_REQUIRE_GPU=1 $(RUN_TESTS) -- -m gpu $(ARGS)

bench: setup-python ## time gpubatch beside its peers and the ceilings; ARGS=--help lists the rows
	@$(MAKE) $(PARALLEL) all $(if $(MPI_LIBS),$(MPI_PROGRAM))
	@$(TEST_ENVIRONMENT) PYTHONPATH=tests $(PYTHON) -m bench.run $(ARGS)

budgets: setup-python ## measure peak memory and scaling of large jobs under small budgets
	@$(MAKE) $(PARALLEL) all
	@$(TEST_ENVIRONMENT) PYTHONPATH=tests $(PYTHON) -m bench.budgets $(ARGS)

test-programs: $(TESTED_PROGRAMS) $(TESTED_UNITS)

# This runs beside the compilers. Loading the tests once writes the bytecode of all that they import,
# which each of pytest's workers would otherwise compile for itself. The run reports any error.
test-python:
	@$(INSTALL_PYTHON)
	@[ -d $(TOOLS)/bytecode ] || \
	    $(TEST_ENVIRONMENT) $(PYTHON) -m pytest --collect-only >/dev/null 2>&1 || true

run-tests: test-python test-programs
	@$(RUN_TESTS) $(TESTED_UNITS) -- -n $(TEST_WORKERS) --dist worksteal $(TEST_SELECTION) $(ARGS)
