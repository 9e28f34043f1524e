#include "plan/lowering/registers.h"

#include <limits.h>
#include <stdlib.h>

enum status registers_assign(struct launch *launch, struct error *error) {
    int count = launch->instruction_count;
    int *last_use = calloc(2 * (size_t)count + 1, sizeof *last_use);
    if (!last_use)
        return fail_memory(error);
    int *busy_until = last_use + count; // by register
    for (int i = 0; i < count; i++)
        for (int j = 0; j < launch->instructions[i].operand_count; j++)
            last_use[launch->instructions[i].operands[j]] = i;
    for (int i = 0; i < launch->destination_count && !launch->routine; i++)
        last_use[launch->destinations[i].value] = INT_MAX;
    for (int i = 0; i < count; i++) {
        // A uniform value is computed for the first block only, so its register is its own.
        bool uniform = launch->instructions[i].uniform;
        int chosen = uniform ? launch->register_count : 0;
        while (chosen < launch->register_count && busy_until[chosen] >= i)
            chosen++;
        launch->register_count += chosen == launch->register_count;
        launch->instructions[i].cpu_register = chosen;
        busy_until[chosen] = uniform ? INT_MAX : last_use[i];
    }
    free(last_use);
    return STATUS_OK;
}
