/* The C library's functions that the preloaded library stands in front of. InfiniBand's folders in
 * /sys and /dev lead into the lab, and nowhere at all once the lab is gone. */

/* Both would rename the functions defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "contrib/lab/channel.h"
#include "contrib/lab/preload/device.h"

#include <alloca.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* The function that this one hides: the C library's, or a sanitizer's in front of that. */
#define NEXT(function)                          \
    ({                                          \
        static void *_Atomic next;              \
        if (!next)                              \
            next = dlsym(RTLD_NEXT, #function); \
        (__typeof__(&(function)))(void *)next;  \
    })

#define IN_LAB(path) (is_infiniband(path) ? redirect((path), alloca(PATH_MAX)) : (path))

static bool starts_with(const char *path, const char *prefix)
{
    return path && !strncmp(path, prefix, strlen(prefix));
}

static bool is_infiniband(const char *path)
{
    return starts_with(path, "/sys/class/infiniband") || starts_with(path, "/dev/infiniband");
}

static bool is_device(const char *path)
{
    return starts_with(path, "/dev/infiniband/");
}

static const char *host_folder(void)
{
    const char *folder = getenv(HOST_VARIABLE);
    return folder && *folder ? folder : "/dev/null";
}

static const char *redirect(const char *path, char *buffer)
{
    snprintf(buffer, PATH_MAX, "%s%s", host_folder(), path);
    return buffer;
}

static int open_file(int folder, const char *path, int flags, mode_t mode)
{
    if (is_device(path))
        return device_open(host_folder(), IN_LAB(path), flags);
    int fd = NEXT(openat)(folder, IN_LAB(path), flags, mode);
    /* The number may have been a device's that was closed in a way not seen here. */
    device_forget(fd);
    return fd;
}

#define DEFINE_OPEN(name, folder, extra_flags, ...)                         \
    EXPORT int name(__VA_ARGS__, int flags, ...)                            \
    {                                                                       \
        va_list rest;                                                       \
        va_start(rest, flags);                                              \
        bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE; \
        mode_t mode = creates ? va_arg(rest, mode_t) : 0;                   \
        va_end(rest);                                                       \
        return open_file(folder, path, flags | (extra_flags), mode);        \
    }

DEFINE_OPEN(open, AT_FDCWD, 0, const char *path)
DEFINE_OPEN(open64, AT_FDCWD, O_LARGEFILE, const char *path)
DEFINE_OPEN(openat, folder, 0, int folder, const char *path)
DEFINE_OPEN(openat64, folder, O_LARGEFILE, int folder, const char *path)

/* What fortified programs call for open(). */
int checked_open(const char *path, int flags) __asm__("__open_2");
int checked_open64(const char *path, int flags) __asm__("__open64_2");

EXPORT int checked_open(const char *path, int flags)
{
    return open_file(AT_FDCWD, path, flags, 0);
}

EXPORT int checked_open64(const char *path, int flags)
{
    return open_file(AT_FDCWD, path, flags | O_LARGEFILE, 0);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    return NEXT(fopen)(IN_LAB(path), mode);
}

EXPORT FILE *fopen64(const char *path, const char *mode)
{
    return NEXT(fopen64)(IN_LAB(path), mode);
}

EXPORT DIR *opendir(const char *path)
{
    return NEXT(opendir)(IN_LAB(path));
}

#define DEFINE_SCANDIR(name, Entry)                                                              \
    EXPORT int name(const char *path, struct Entry ***list, int (*filter)(const struct Entry *), \
                    int (*compare)(const struct Entry **, const struct Entry **))                \
    {                                                                                            \
        return NEXT(name)(IN_LAB(path), list, filter, compare);                                  \
    }

DEFINE_SCANDIR(scandir, dirent)
DEFINE_SCANDIR(scandir64, dirent64)

EXPORT int chdir(const char *path)
{
    return NEXT(chdir)(IN_LAB(path));
}

EXPORT int access(const char *path, int mode)
{
    return NEXT(access)(IN_LAB(path), mode);
}

EXPORT int faccessat(int folder, const char *path, int mode, int flags)
{
    return NEXT(faccessat)(folder, IN_LAB(path), mode, flags);
}

EXPORT int stat(const char *path, struct stat *status)
{
    return NEXT(stat)(IN_LAB(path), status);
}

EXPORT int stat64(const char *path, struct stat64 *status)
{
    return NEXT(stat64)(IN_LAB(path), status);
}

EXPORT int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status)
{
    return NEXT(statx)(folder, IN_LAB(path), flags, mask, status);
}

EXPORT int close(int fd)
{
    device_forget(fd);
    return NEXT(close)(fd);
}

EXPORT ssize_t read(int fd, void *buffer, size_t size)
{
    return device_is_open(fd) ? device_read(fd, buffer, size) : NEXT(read)(fd, buffer, size);
}

EXPORT ssize_t write(int fd, const void *buffer, size_t size)
{
    return device_is_open(fd) ? device_write(fd, buffer, size) : NEXT(write)(fd, buffer, size);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return device_is_open(fd) ? device_ioctl(fd, request, argument)
                              : NEXT(ioctl)(fd, request, argument);
}

/* A socket hangs up where a removed device reports an error. */
EXPORT int poll(struct pollfd *fds, nfds_t count, int timeout)
{
    int ready = NEXT(poll)(fds, count, timeout);
    for (nfds_t i = 0; ready > 0 && i < count; i++)
        if (fds[i].revents & POLLHUP && device_is_open(fds[i].fd))
            fds[i].revents = POLLERR;
    return ready;
}

/* In the machine's own log, a change made in the lab would pass for a real one. */
EXPORT void vsyslog(int priority, const char *format, va_list arguments)
{
    char path[PATH_MAX], text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    snprintf(path, sizeof path, "%s/../syslog", host_folder());

    int log = open_file(AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log >= 0) {
        dprintf(log, "<%d>%s: %.*s\n", priority, program_invocation_short_name,
                (int)strcspn(text, "\n"), text);
        close(log);
    }
}

#define DEFINE_SYSLOG(name, ...)                           \
    EXPORT void name(__VA_ARGS__, const char *format, ...) \
    {                                                      \
        va_list arguments;                                 \
        va_start(arguments, format);                       \
        vsyslog(priority, format, arguments);              \
        va_end(arguments);                                 \
    }

/* What fortified programs call for syslog(). */
void checked_syslog(int priority, int flag, const char *format, ...) __asm__("__syslog_chk");

DEFINE_SYSLOG(syslog, int priority)
DEFINE_SYSLOG(checked_syslog, int priority, int flag)
