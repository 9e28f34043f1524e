# Running a job on a server. scripts/remote.sh does the work, with what is in REMOTE_TOOLS.
REMOTE_TOOLS := $(BUILD)/dist/remote
LISTER := $(REMOTE_TOOLS)/gpubatch-files
LISTER_SOURCES := $(wildcard scripts/remote/*.c)

# make would expand these on their way to a recipe's environment, and they must stay text.
unexport HOST JOB REMOTE_DIR SSH_CONFIG

.PHONY: remote remote-tools remote-folder setup-remote
# Only from the command line: some shells and conda's compilers export a HOST of their own.
ifeq ($(origin HOST),command line)
remote: export TEXT_OF_HOST := $(value HOST)
remote: export TEXT_OF_JOB := $(value JOB)
remote: export TEXT_OF_REMOTE_DIR := $(value REMOTE_DIR)
remote: export TEXT_OF_SSH_CONFIG := $(value SSH_CONFIG)
remote: remote-tools ## run JOB on HOST=user@server, and fetch its records and outputs
	@exec scripts/remote.sh --build $(BUILD) $${TEXT_OF_REMOTE_DIR:+--dir "$$TEXT_OF_REMOTE_DIR"} \
	    $${TEXT_OF_SSH_CONFIG:+--ssh-config "$$TEXT_OF_SSH_CONFIG"} \
	    -- "$$TEXT_OF_HOST" "$$TEXT_OF_JOB" $(ARGS)
else
remote:
	$(error name the server: make remote HOST=user@server JOB=jobs/x.yaml)
endif

# The server's GPUs need a build with CUDA, though this machine may have no driver.
setup-remote: setup-cuda
	@$(PACKAGES) install remote

# Standard output is left to the job, whose records may be piped on.
remote-tools: ## only build what scripts/remote.sh needs
	@$(MAKE) setup-remote >&2
	@$(MAKE) $(PARALLEL) remote-folder >&2

NVRTC_FILES = $(if $(CUDA_VERSION),$(wildcard $(addprefix $(CUDA_LIBRARY_DIR)/, \
    libnvrtc.so.$(firstword $(subst ., ,$(CUDA_VERSION))) libnvrtc-builtins.so.$(CUDA_VERSION))))

remote-folder: $(BUILD)/gpubatch-remote.tar.gz $(LISTER)

# NVRTC stays apart, since only a server with a driver needs its 100 MiB.
$(BUILD)/gpubatch-remote.tar.gz: $(BUILD)/gpubatch
	@$(MAKE) DIST_NAME=gpubatch-remote CARRY_NVRTC=no MPI=no archive
	$(Q)rm -rf $(REMOTE_TOOLS)/nvrtc && mkdir -p $(REMOTE_TOOLS)/nvrtc
	$(Q)$(if $(NVRTC_FILES),ln -s $(NVRTC_FILES) $(REMOTE_TOOLS)/nvrtc)
	$(Q)ln -sfn ../gpubatch-remote $(REMOTE_TOOLS)/program

$(LISTER): $(LISTER_SOURCES:%.c=$(BUILD)/obj/%.o) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(LINK) $^ $(CUDA_LIBS) $(LIBS) -o $@

test-programs: $(if $(filter system,$(SUITE)),remote-folder)
lint-build: $(LISTER)
FORMATTED_FILES += $(wildcard scripts/remote/*.[ch])
lint-tidy: $(LISTER_SOURCES:%=$(BUILD)/obj/%.tidy)
