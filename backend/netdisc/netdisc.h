/* libibnetdisc, which can crash, hang and write to stderr, and so runs in a child process. */
#pragma once

#include "backend/fabric/fabric.h"
#include "backend/settings.h"

/* To be called first in main(). The child is this program again: there, this does not return. */
void netdisc_serve_if_child(int argc, char **argv);

/* Reads a file from `ibnetdiscover --cache`. Errors are ERROR_INPUT. The cache cannot tell QDR
 * from FDR10, so such ports have `speed_uncertain` set. */
Fabric *netdisc_load_cache(const char *path, GHashTable *name_map, GError **error);

/* A discovery under way. Errors are ERROR_FABRIC. */
typedef struct Netdisc Netdisc;

/* From the given local port, with the settings' timeout, window and vendor port info. */
Netdisc *netdisc_discover(const char *adapter, int port, uint64_t m_key, const Settings *settings,
                          GError **error);

/* Never waits. Once the child has ended, each call adds a part of what it found to the fabric,
 * which starts empty. Gives the milliseconds until the next call, or NETDISC_DONE. */
#define NETDISC_DONE (-1)
int netdisc_advance(Netdisc *netdisc, Fabric *fabric, GError **error);

/* Ends the child if it still runs. */
void netdisc_free(Netdisc *netdisc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Netdisc, netdisc_free)
