// The simulated driver decides which devices a process sees and may use, and remembers what
// outlasts a process: a device's damage, and who holds it in exclusive mode. A process shares that
// memory with those that it forks, and through GPUSIM_STATE with any other. Callers hold the lock.
#ifndef GPUBATCH_SIM_RUNTIME_DRIVER_H
#define GPUBATCH_SIM_RUNTIME_DRIVER_H

#include "sim.h"

// Reads the driver's variables and maps its memory, before main.
void sim_load_driver(void);
// Starts CUDA in this process at the first call, and returns why it did not start, if it did not.
cudaError_t sim_start_driver(void);

// These two go by CUDA_VISIBLE_DEVICES as it was at the start. The second returns NULL for an
// ordinal that names no device.
int sim_visible_count(void);
struct device *sim_visible_device(int ordinal);
// Gives this process a context on the device, unless another process holds the device.
cudaError_t sim_claim_device(const struct device *device);

// Returns whether a planned loss or hang strikes the device's next operation, and notes the damage.
bool sim_fault_strikes(const struct device *device, struct fault fault);
// Releases the lock, and never returns.
_Noreturn void sim_hang(void);
// Hangs if GPUSIM_HANG_CALL names this call.
void sim_hang_if_chosen(const char *call);

#endif
