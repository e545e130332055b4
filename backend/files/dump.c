#include "backend/files/dump.h"

#include "backend/fabric/error.h"
#include "backend/files/dump_dialects.h"

bool dump_fail_line(const TextFile *file, const char *expected, GError **error)
{
    if (!*file->next)
        return text_file_fail(file, file->line, error, "the dump is truncated within this line");
    return text_file_fail(file, file->line, error, "expected %s", expected);
}

bool dump_check_node_count(const TextFile *file, unsigned count, GError **error)
{
    return count <= DUMP_MAX_NODES ||
           text_file_fail(file, file->line, error, "more than the limit of %u nodes",
                          DUMP_MAX_NODES);
}

static bool read_dialect(TextFile *file, Fabric *fabric, GError **shortfall, GError **error)
{
    for (const char *line; (line = text_file_next(file));) {
        if (dump_is_topology_line(line))
            return dump_read_topology(file, line, fabric, error);
        if (dump_is_ports_line(line))
            return dump_read_ports(file, line, fabric, shortfall, error);
    }
    return text_file_fail(file, MAX(file->line, 1), error,
                          "no nodes: the file is truncated, or not a dump from ibnetdiscover");
}

Fabric *dump_read_excerpt(const char *path, GHashTable *name_map, GError **shortfall,
                          GError **error)
{
    g_autoptr(TextFile) file = text_file_read(path, DUMP_MAX_BYTES, error);
    if (!file)
        return NULL;
    g_autoptr(Fabric) fabric = fabric_new(name_map);
    if (!read_dialect(file, fabric, shortfall, error))
        return NULL;
    if (*shortfall)
        (*shortfall)->code = ERROR_FABRIC;
    return g_steal_pointer(&fabric);
}

Fabric *dump_read(const char *path, GHashTable *name_map, GError **error)
{
    g_autoptr(GError) shortfall = NULL;
    g_autoptr(Fabric) fabric = dump_read_excerpt(path, name_map, &shortfall, error);
    if (!shortfall)
        return g_steal_pointer(&fabric);
    g_set_error_literal(error, IBCONSOLE_ERROR, ERROR_INPUT, shortfall->message);
    return NULL;
}
