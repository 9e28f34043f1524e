BUILD ?= build/release
CPPFLAGS := -I. -Isrc -D_GNU_SOURCE -DGPUBATCH_CUDA=1 -isystem /usr/local/cuda/include
CFLAGS := -std=c11 -O2 -g -fopenmp -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wconversion -Werror
$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
