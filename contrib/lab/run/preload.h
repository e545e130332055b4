/* Finding the preloaded library, and proving that it works. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A path that LD_PRELOAD can hold. */
char *preload_find(void);

/* The dynamic loader only warns of a library that it cannot preload, and a program would then go
 * on to the machine's real adapters. So libibumad must first be seen to find a made-up one. */
bool preload_prove(GError **error);

/* The hidden command that preload_prove() runs. */
int preload_probe(void);
