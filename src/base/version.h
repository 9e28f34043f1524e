// This is the program's version. `make dist` reads it from here too.
#ifndef GPUBATCH_BASE_VERSION_H
#define GPUBATCH_BASE_VERSION_H

#define GPUBATCH_VERSION "0.2.0"

#endif
