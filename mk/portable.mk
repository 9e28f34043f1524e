# The tests of tests/portable, which make builds of their own for other systems. CORE=1 is what CI
# has the time for: it optimises less, and leaves out the slow tests.
.PHONY: test-portable
test-portable: setup-test ## as root, test in a bare Debian, on glibc 2.28 and on aarch64
	@$(PACKAGES) install portable
	@$(TEST_ENVIRONMENT) TOOLS=$(call quote,$(TOOLS)) GPUBATCH_QUICK_BUILDS=$(CORE) \
	    $(PYTHON) scripts/run_tests.py -- -n 2 --dist loadfile tests/portable \
	    $(if $(CORE),-m 'not slow') $(ARGS)
