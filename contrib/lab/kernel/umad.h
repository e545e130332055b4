/* The kernel's side of an open umad or issm device: agents, TIDs, timeouts and retries. */
#pragma once

#include "contrib/lab/hardware/network.h"
#include "contrib/lab/kernel/host.h"

/* Makes this the hardware's driver. */
void kernel_load(void);

/* Takes over the socket of a program that wants to open the device, and answers it. */
void kernel_open(int socket, const char *path);

void kernel_close_all(const Host *host);

/* In the top half of a TID: the lab itself asked, and the listener gets the response. */
#define TID_OF_LAB 0x007fffffU
void kernel_set_listener(void (*listener)(const Packet *response));
