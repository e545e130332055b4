/* Levels are counted upwards from the switches that clearly are leaves. A switch that ends up on
 * top, but is cabled like one two levels lower, is moved down to that level. This tells a leaf with
 * few or no hosts from a core switch. */
#include "backend/fabric/tiers.h"

#include "backend/fabric/models.h"
#include "backend/fabric/port.h"

#define MAX_LEVEL 5

struct Tiers {
    unsigned height, size;
    uint8_t *levels; /* by node index */
};

typedef struct {
    uint32_t *neighbours; /* distinct switches */
    unsigned neighbour_count, switch_links, hosts;
    unsigned distance; /* 1 for a plain leaf; 0 until reached */
    unsigned level;
    bool folded;
    unsigned mark, tally; /* scratch: a tally counts only while its mark is the graph's */
} Vertex;

typedef struct {
    Vertex *vertices; /* by node index */
    uint32_t *edges;
    GPtrArray *switches; /* Vertex */
    unsigned mark;
} Graph;

static Vertex *neighbour(const Graph *graph, const Vertex *vertex, unsigned i)
{
    return &graph->vertices[vertex->neighbours[i]];
}

static unsigned count_visit(const Graph *graph, Vertex *vertex)
{
    vertex->tally = vertex->mark == graph->mark ? vertex->tally + 1 : 1;
    vertex->mark = graph->mark;
    return vertex->tally;
}

static const Node *cabled_node(const Port *port)
{
    const Node *far = port_cabled_node(port);

    return far != port->node && !link_is_for_management(port) ? far : NULL;
}

static Graph graph_of(const Fabric *fabric)
{
    size_t ports = 0;
    FOR_EACH_NODE(fabric, node)
        ports += node_is_switch(node) ? node->port_count : 0;

    Graph graph = {g_new0(Vertex, fabric->nodes->len), g_new(uint32_t, ports), g_ptr_array_new()};
    uint32_t *next_edge = graph.edges;
    FOR_EACH_NODE(fabric, node) {
        if (!node_is_switch(node) || node->facts.presence == NODE_DISMISSED)
            continue;
        Vertex *vertex = &graph.vertices[node->index];
        vertex->neighbours = next_edge;
        graph.mark++;
        FOR_EACH_PORT(node, port) {
            const Node *far = cabled_node(port);
            if (far && node_is_host_adapter(far))
                vertex->hosts++;
            vertex->switch_links += far && node_is_switch(far);
            if (far && node_is_switch(far) && count_visit(&graph, &graph.vertices[far->index]) == 1)
                vertex->neighbours[vertex->neighbour_count++] = far->index;
        }
        next_edge += vertex->neighbour_count;
        g_ptr_array_add(graph.switches, vertex);
    }
    return graph;
}

/* How many hosts the average host shares its switch with. */
static double usual_hosts(const Graph *graph)
{
    double hosts = 0, squares = 0;

    FOR_EACH(const Vertex, vertex, graph->switches) {
        hosts += vertex->hosts;
        squares += vertex->hosts * vertex->hosts;
    }
    return hosts ? squares / hosts : 0;
}

static bool is_plain_leaf(const Graph *graph, const Vertex *vertex, double usual)
{
    unsigned denser = 0;

    if (vertex->hosts > vertex->switch_links || (vertex->hosts && vertex->neighbour_count == 1))
        return true;
    for (unsigned i = 0; i < vertex->neighbour_count; i++) {
        const Vertex *other = neighbour(graph, vertex, i);
        denser += other->hosts * vertex->neighbour_count > vertex->hosts * other->neighbour_count;
    }
    return vertex->hosts * 2 > usual && denser < 2;
}

static unsigned neighbours_at(const Graph *graph, const Vertex *vertex, unsigned distance)
{
    unsigned count = 0;

    for (unsigned i = 0; i < vertex->neighbour_count; i++)
        count += neighbour(graph, vertex, i)->distance == distance;
    return count;
}

/* Of the switches at distance `among` (0 for any), the one that has most neighbours at distance
 * `through` in common with this one. */
static const Vertex *closest_twin(Graph *graph, const Vertex *vertex, unsigned through,
                                  unsigned among, unsigned *shared)
{
    const Vertex *twin = NULL;

    graph->mark++;
    *shared = 0;
    for (unsigned i = 0; i < vertex->neighbour_count; i++) {
        const Vertex *middle = neighbour(graph, vertex, i);
        for (unsigned j = 0; middle->distance == through && j < middle->neighbour_count; j++) {
            Vertex *other = neighbour(graph, middle, j);
            if (other == vertex || (among && other->distance != among))
                continue;
            if (count_visit(graph, other) > *shared) {
                *shared = other->tally;
                twin = other;
            }
        }
    }
    return twin;
}

/* A real top switch joins parts that are not joined below it. Any other belongs lower down. */
static bool hangs_underneath(Graph *graph, const Vertex *vertex)
{
    unsigned inner = vertex->distance - 1, shared;
    const Vertex *twin = inner > 1 ? closest_twin(graph, vertex, inner, inner - 1, &shared) : NULL;

    if (!twin || shared * 4 < neighbours_at(graph, vertex, inner) * 3)
        return false;
    return !neighbours_at(graph, vertex, vertex->distance + 1) ||
           shared * 2 >= neighbours_at(graph, twin, inner);
}

static void assign_level(Graph *graph, Vertex *vertex)
{
    unsigned inner_level = 0;
    bool below_folded = true;

    for (unsigned i = 0; i < vertex->neighbour_count; i++) {
        const Vertex *inner = neighbour(graph, vertex, i);
        if (inner->distance + 1 == vertex->distance && inner->distance) {
            inner_level = MAX(inner_level, inner->level);
            below_folded &= inner->folded;
        }
    }
    vertex->folded = inner_level && (below_folded || hangs_underneath(graph, vertex));
    vertex->level = vertex->folded ? MAX(inner_level - 1, TIER_LEAF) : inner_level + 1;
}

static void assign_levels(Graph *graph)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    double usual = usual_hosts(graph);

    FOR_EACH(Vertex, vertex, graph->switches) {
        if (is_plain_leaf(graph, vertex, usual)) {
            vertex->distance = 1;
            g_ptr_array_add(queue, vertex);
        }
    }
    FOR_EACH(Vertex, vertex, queue) {
        for (unsigned i = 0; i < vertex->neighbour_count; i++) {
            Vertex *next = neighbour(graph, vertex, i);
            if (!next->distance) {
                next->distance = vertex->distance + 1;
                g_ptr_array_add(queue, next);
            }
        }
        assign_level(graph, vertex);
    }
}

/* Whether it hangs from the same spines as some other switch, and from little else. */
static bool shares_its_spines(Graph *graph, const Vertex *leaf)
{
    unsigned spines = 0, shared = 0;

    for (unsigned i = 0; i < leaf->neighbour_count; i++)
        spines += neighbour(graph, leaf, i)->level == TIER_SPINE;
    if (spines * 2 <= leaf->neighbour_count)
        return false;
    closest_twin(graph, leaf, 2, 0, &shared);
    return shared * 4 >= spines * 3;
}

/* Any graph can be given levels. It is a tree only if the hosts are at the bottom and most leaves
 * share their spines with another leaf, which never happens in a ring, torus or hypercube. */
static unsigned tree_height(Graph *graph)
{
    unsigned height = 0, leaves = 0, sharing = 0, hosts = 0, upper_hosts = 0;

    FOR_EACH(const Vertex, vertex, graph->switches) {
        height = MAX(height, vertex->level);
        hosts += vertex->hosts;
        upper_hosts += vertex->level > TIER_LEAF ? vertex->hosts : 0;
        if (vertex->distance == 1) {
            leaves++;
            sharing += shares_its_spines(graph, vertex);
        }
    }
    bool is_tree = sharing * 2 > leaves && upper_hosts * 3 <= hosts && height <= MAX_LEVEL;
    return is_tree ? height : 0;
}

static Tiers *remembered_tiers(const Fabric *fabric)
{
    Tiers *tiers = g_new(Tiers, 1);

    *tiers = (Tiers){0, fabric->nodes->len, g_new0(uint8_t, fabric->nodes->len)};
    FOR_EACH_NODE(fabric, node) {
        tiers->levels[node->index] = MIN(node->facts.level, MAX_LEVEL);
        tiers->height = MAX(tiers->height, tiers->levels[node->index]);
    }
    return tiers;
}

Tiers *tiers_new(const Fabric *fabric)
{
    if (fabric->status.is_part)
        return remembered_tiers(fabric);

    Graph graph = graph_of(fabric);
    Tiers *tiers = g_new0(Tiers, 1);

    assign_levels(&graph);
    tiers->height = tree_height(&graph);
    tiers->size = tiers->height ? fabric->nodes->len : 0;
    tiers->levels = g_new(uint8_t, tiers->size);
    for (unsigned i = 0; i < tiers->size; i++)
        tiers->levels[i] = graph.vertices[i].level;

    g_free(graph.vertices);
    g_free(graph.edges);
    g_ptr_array_unref(graph.switches);
    return tiers;
}

void tiers_free(Tiers *tiers)
{
    if (tiers)
        g_free(tiers->levels);
    g_free(tiers);
}

unsigned tiers_height(const Tiers *tiers)
{
    return tiers->height;
}

unsigned tiers_level(const Tiers *tiers, const Node *node)
{
    return node->index < tiers->size ? tiers->levels[node->index] : TIER_NONE;
}

bool tiers_is_uplink(const Tiers *tiers, const Port *port)
{
    unsigned level = tiers_level(tiers, port->node);
    const Node *far = level ? cabled_node(port) : NULL;

    return far && tiers_level(tiers, far) > level;
}

const char *tier_name(unsigned level)
{
    static const char *const names[MAX_LEVEL + 1] = {NULL,   "leaf",    "spine",
                                                     "core", "level 4", "level 5"};
    return names[level];
}
