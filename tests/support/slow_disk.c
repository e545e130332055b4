/* Preloaded to hold up the syncing of files whose path contains $SLOW_FILE. Each sync reads the
 * FIFO $SLOW_GATE, if that exists: it goes on at the end of the input, and fails on a byte. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int fd)
{
    const char *file = getenv("SLOW_FILE"), *fifo = getenv("SLOW_GATE");
    char link[32], path[PATH_MAX] = "", byte = 0;

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (file && fifo && readlink(link, path, sizeof path - 1) > 0 && strstr(path, file)) {
        int gate = open(fifo, O_RDONLY | O_CLOEXEC);
        ssize_t size = gate < 0 ? 0 : read(gate, &byte, 1);

        if (gate >= 0)
            close(gate);
        if (size > 0) {
            errno = EIO;
            return -1;
        }
    }
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}
