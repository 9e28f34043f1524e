# One cmocka program for each tests/unit/test_*.c. The other files there are shared by all.
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_SUPPORT_SOURCES := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_SUPPORT_OBJECTS := $(UNIT_SUPPORT_SOURCES:%.c=$(BUILD)/obj/%.o)
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
UNIT_LIBS := -lcmocka -lmpc -lmpfr -lgmp

# cmocka 2 deprecates assert_in_range for names that cmocka 1 lacks.
$(BUILD)/obj/tests/unit/%.o: private OBJECT_FLAGS = $(CUDA_CPPFLAGS) -Wno-deprecated-declarations

# ONLY='src/base kernels/math' links just the objects whose paths start so, which keeps one layer's
# tests running while another does not compile.
ifdef ONLY
UNIT_PRODUCT := $(BUILD)/libpart.a
PART_PATTERNS := $(foreach start,$(ONLY) tests/unit,$(BUILD)/obj/$(start)%)
$(UNIT_PRODUCT): $(filter $(PART_PATTERNS),$(OBJECTS) $(UNIT_SUPPORT_OBJECTS)) FORCE
	$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)
else
UNIT_PRODUCT := $(UNIT_SUPPORT_OBJECTS) $(LIBRARY)
endif

$(UNIT_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(UNIT_PRODUCT)
	$(call announce,LINK)
	$(Q)$(LINK) $^ $(UNIT_LIBS) $(CUDA_LIBS) $(LIBS) -o $@
