// The program's version. `make dist` reads it from here too.
#ifndef GPUBATCH_BASE_VERSION_H
#define GPUBATCH_BASE_VERSION_H

#define GPUBATCH_VERSION "0.1.0"

#endif
