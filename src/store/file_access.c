#include "store/file_access.h"

#include <endian.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#define POSIX_ACL "system.posix_acl_access"
#define NFS4_ACL "system.nfs4_acl"
#define PRIVATE (S_IRUSR | S_IWUSR)

// The value of the attribute POSIX_ACL, with room for that of any attribute.
struct acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[XATTR_SIZE_MAX / sizeof(struct posix_acl_xattr_entry)];
};

// If a file gets another group, people move between its group and the others. So this function and
// the next give both only the rights that all of those people had.
static mode_t narrow_mode(mode_t mode) {
    mode_t common = mode & (mode >> 3) & S_IRWXO;
    return (mode & S_IRWXU) | common << 3 | common;
}

static void narrow_acl(struct acl *acl, size_t size) {
    size_t count = (size - sizeof acl->header) / sizeof acl->entries[0];
    uint16_t common = UINT16_MAX;
    for (size_t i = 0; i < count; i++)
        if (le16toh(acl->entries[i].e_tag) & (ACL_GROUP_OBJ | ACL_GROUP | ACL_MASK | ACL_OTHER))
            common &= acl->entries[i].e_perm;
    for (size_t i = 0; i < count; i++)
        if (le16toh(acl->entries[i].e_tag) & (ACL_GROUP_OBJ | ACL_OTHER))
            acl->entries[i].e_perm = common;
}

static bool lacks_attribute(ssize_t size) {
    return size < 0 && (errno == ENODATA || errno == ENOTSUP);
}

// Sets the old file's ACL, which sets the mode too, or else its mode.
static void copy_permissions(const char *old_path, mode_t mode, int descriptor, bool same_group,
                             struct acl *acl) {
    ssize_t size = getxattr(old_path, POSIX_ACL, acl, XATTR_SIZE_MAX);
    if (size >= (ssize_t)sizeof acl->header) {
        if (!same_group)
            narrow_acl(acl, (size_t)size);
        fsetxattr(descriptor, POSIX_ACL, acl, (size_t)size, 0);
        return;
    }
    // The new file may have inherited an ACL from its folder, which a wider mode would switch on.
    if (!lacks_attribute(size) ||
        (fgetxattr(descriptor, POSIX_ACL, NULL, 0) > 0 && fremovexattr(descriptor, POSIX_ACL) != 0))
        return;
    // On NFS 4 every file has an ACL, if only one that spells its mode.
    size = same_group ? getxattr(old_path, NFS4_ACL, acl, XATTR_SIZE_MAX) : 0;
    if (size <= 0 || fsetxattr(descriptor, NFS4_ACL, acl, (size_t)size, 0) != 0)
        fchmod(descriptor, same_group ? mode : narrow_mode(mode));
}

void file_access_copy(const char *old_path, int descriptor, bool is_finished) {
    struct stat old, new;
    if (stat(old_path, &old) != 0 || fstat(descriptor, &new) != 0)
        return;
    fchmod(descriptor, PRIVATE);
    bool same_group = new.st_gid == old.st_gid || fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
    struct acl *acl = malloc(sizeof *acl);
    if (acl)
        copy_permissions(old_path, old.st_mode & ACCESSPERMS, descriptor, same_group, acl);
    free(acl);
    if (!is_finished && fstat(descriptor, &new) == 0 && (new.st_mode &PRIVATE) != PRIVATE)
        fchmod(descriptor, (new.st_mode &ACCESSPERMS) | PRIVATE);
    // Only root may give a file away, so a refusal is usual.
    if (is_finished && new.st_uid != old.st_uid)
        (void)!fchown(descriptor, old.st_uid, (gid_t)-1);
}
