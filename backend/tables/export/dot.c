#include "backend/tables/export/export.h"

#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/fabric/tiers.h"

static bool is_drawn(const Node *node)
{
    return node_is_present(node) && !node_is_sharp(node);
}

/* In a label Graphviz gives a meaning to backslashes and to entities like "&lt;". */
static void write_node(FILE *out, const Node *node)
{
    Label label = node_label(node);
    fprintf(out, "        \"" GUID_FORMAT "\" [label=\"", node->guid);
    for (const char *c = label.text; *c; c++) {
        if (*c == '"' || *c == '\\')
            fputc('\\', out);
        fputc(*c, out);
        if (*c == '&')
            fputs("amp;", out);
    }
    fprintf(out, "\"%s];\n", node_is_switch(node) ? ", shape=box, style=filled" : "");
}

static void write_level(FILE *out, const GPtrArray *nodes, const Tiers *tiers, unsigned level)
{
    fputs(tiers_height(tiers) ? "    {\n        rank=same;\n" : "    {\n", out);
    FOR_EACH(const Node, node, nodes)
        if (tiers_level(tiers, node) == level)
            write_node(out, node);
    fputs("    }\n", out);
}

/* dot puts an edge's first node above its second. */
static bool is_upper_end(const Port *port, const Tiers *tiers)
{
    unsigned near = tiers_level(tiers, port->node), far = tiers_level(tiers, port->peer->node);
    return near != far ? near > far : port_key_end(port) == port;
}

static bool are_parallel(const Port *a, const Port *b)
{
    return a->peer->node == b->peer->node && a->facts.width == b->facts.width &&
           a->facts.speed == b->facts.speed;
}

static void write_edge(FILE *out, const Port *port, unsigned cables)
{
    const char *width = width_name(port->facts.width), *speed = speed_name(port->facts.speed);
    fprintf(out, "    \"" GUID_FORMAT "\" -- \"" GUID_FORMAT "\" [penwidth=%u, tooltip=\"",
            port->node->guid, port->peer->node->guid, g_bit_storage(cables));
    fprintf(out, "%u at %s %s%s\"", cables, width ? width : "?", speed ? speed : "?",
            port->facts.speed_uncertain ? " or FDR10" : "");
    if (cables > 1)
        fprintf(out, ", label=%u", cables);
    if (port_could_be_speed(port) || port_could_be_width(port))
        fputs(", color=red", out);
    fputs("];\n", out);
}

/* Cables of one rate between the same two nodes make one edge. */
static void write_edges(FILE *out, const Node *node, const Tiers *tiers)
{
    const Port *firsts[MAX_PORTS];
    unsigned cables[MAX_PORTS] = {0}, edges = 0;
    FOR_EACH_PORT(node, port) {
        if (!port->peer || !is_drawn(port->peer->node) || !is_upper_end(port, tiers))
            continue;
        unsigned edge = 0;
        while (edge < edges && !are_parallel(firsts[edge], port))
            edge++;
        if (edge == edges)
            firsts[edges++] = port;
        cables[edge]++;
    }
    for (unsigned edge = 0; edge < edges; edge++)
        write_edge(out, firsts[edge], cables[edge]);
}

void export_dot(FILE *out, const Fabric *fabric)
{
    g_autoptr(Tiers) tiers = tiers_new(fabric);
    g_autoptr(GPtrArray) nodes = fabric_nodes_by_name(fabric, is_drawn);
    fputs("graph fabric {\n"
          "    graph [ranksep=2, splines=line, outputorder=edgesfirst];\n"
          "    node [fontname=\"sans-serif\"];\n"
          "    edge [fontname=\"sans-serif\", color=gray40];\n",
          out);
    for (unsigned level = tiers_height(tiers) + 1; level-- > 0;)
        write_level(out, nodes, tiers, level);
    FOR_EACH(const Node, node, nodes)
        write_edges(out, node, tiers);
    fputs("}\n", out);
}
