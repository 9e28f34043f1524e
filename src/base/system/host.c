#include "base/system/host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// These are fields of /proc/PID/stat, as proc(5) numbers them. ENDING_FLAGS is the kernel's
// PF_EXITING and PF_SIGNALED.
enum {
    NAME_FIELD = 2,
    FLAGS_FIELD = 9,
    PENDING_SIGNALS_FIELD = 31,
    ENDING_FLAGS = 0x4 | 0x400,
};

struct label host_name(void) {
    struct label name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

static unsigned long stat_field(const char *line, int field) {
    const char *at = strrchr(line, ')');
    for (int i = NAME_FIELD; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoul(at, NULL, 10) : 0;
}

bool host_process_is_ending(pid_t process) {
    char line[1024] = "";
    int descriptor = open(label_format("/proc/%d/stat", (int)process).text, O_RDONLY | O_CLOEXEC);
    bool known = descriptor >= 0 && read(descriptor, line, sizeof line - 1) > 0;
    if (descriptor >= 0)
        close(descriptor);
    if (!known)
        return kill(process, 0) != 0 && errno == ESRCH;
    return stat_field(line, FLAGS_FIELD) & ENDING_FLAGS ||
           stat_field(line, PENDING_SIGNALS_FIELD) & 1UL << (SIGKILL - 1);
}

bool host_overrides_owners(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, held) == 0 &&
           (held[CAP_TO_INDEX(CAP_FOWNER)].effective & CAP_TO_MASK(CAP_FOWNER));
}
