// Modules and launches: the part of the driver's interface that the runtime hands out by name.
#ifndef GPUBATCH_SIM_RUNTIME_MODULES_H
#define GPUBATCH_SIM_RUNTIME_MODULES_H

void sim_check_module_leaks(void);

#endif
