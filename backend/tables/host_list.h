/* Slurm's host lists: "gpu[001-016,020],rack[1-2]-n[1-4],login1". */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Appends each name, to be freed with g_free. Fails before `names` would grow past `limit`. */
bool host_list_expand(const char *list, GPtrArray *names, unsigned limit, GError **error);

/* "gpu[001-016,018],login1". Sorts the array of names, and drops repeats. */
void host_list_write(FILE *out, GPtrArray *names);
