/* A umad device as a socket to the lab. Each call behaves as the system call does on the kernel's
 * device, and refuses at once what the kernel refuses at once. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* `host` is the folder that stands for this machine; `path` lies within it. */
int device_open(const char *host, const char *path, int flags);

bool device_is_open(int fd);

/* Harmless for other descriptors. */
void device_forget(int fd);

ssize_t device_read(int fd, void *buffer, size_t size);
ssize_t device_write(int fd, const void *buffer, size_t size);
int device_ioctl(int fd, unsigned long request, void *argument);
