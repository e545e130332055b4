/* The kernel's side of opening, controlling and closing umad and issm devices. */
#pragma once

#include "contrib/lab/kernel/host.h"

/* Makes this the hardware's driver. */
void kernel_load(void);

/* Takes over the socket of a program that wants to open the device, and answers it. */
void kernel_open(int socket, const char *path);

void kernel_close_all(const Host *host);
