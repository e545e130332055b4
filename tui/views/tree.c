/* The tree: switches with their ports, in a large fabric under groups, and last the adapters. */
#include "tui/views/tree.h"

#include "backend/fabric/find.h"
#include "backend/subnet/health.h"
#include "backend/tables/ports.h"
#include "tui/console/screen.h"
#include "tui/views/types.h"

#define SMALL_FABRIC_SWITCHES 16
#define SHORTEST_RUN 3

typedef struct {
    Outline outline;
    Tally tallies[GROUP_COUNT];
} Tree;

typedef struct {
    View *view;
    Tree *tree;
    const Node *local;
    bool small;
    bool named;         /* the filter names some switch */
    GHashTable *ranked; /* a switch that was ranked to its admitted Ports, in order */
} Builder;

/* Gives their number. */
static unsigned admitted_ports(View *view, const Node *node, void *ports[UINT8_MAX])
{
    unsigned count = 0;

    FOR_EACH_PORT(node, port)
        if (port_is_known(port) && view_admits_port(view, port))
            ports[count++] = port;
    view_sort(view, ports, count);
    return count;
}

static unsigned unused_run(View *view, void **ports, unsigned count)
{
    unsigned length = 0;

    for (; length < count && !view->query->sort && !view_is_narrowed(view); length++) {
        PortId id = port_id(ports[length]);
        if (!port_is_unused(view->subnet, ports[length]) || id == view_kept_port(view) ||
            screen_is_marked(view->screen, id))
            break;
    }
    return length;
}

static void add_ports(const Builder *builder, const Node *node, unsigned depth)
{
    View *view = builder->view;
    const GArray *ranked = g_hash_table_lookup(builder->ranked, node);
    void *own[UINT8_MAX], **ports = ranked ? (void **)ranked->data : own;
    unsigned count = ranked ? ranked->len : admitted_ports(view, node, own);
    unsigned open_until = 0;

    for (unsigned i = 0; i < count; i++) {
        PortId id = port_id(ports[i]);
        unsigned run = i < open_until ? 0 : unused_run(view, ports + i, count - i);
        Row row = {id, ports[i], id, depth};
        if (run >= SHORTEST_RUN && view_fold_of(view, TREE_KEY(TREE_UNUSED, id)) != FOLD_OPEN) {
            i += run - 1;
            row = (Row){TREE_KEY(TREE_UNUSED, id), ports[i], 0, depth, FOLD_CLOSED, TREE_UNUSED};
        } else {
            open_until = MAX(open_until, i + run);
        }
        row.last = i + 1 == count;
        view_add(view, row);
    }
}

static bool is_named(View *view, const Node *node)
{
    Filter *filter = view->query->filter;

    return filter && filter_names_nodes(filter) && filter_matches_node(filter, node, view->subnet);
}

/* What a filter finds is open. But a switch's name also finds its neighbours, which stay folded. */
static bool opens_for_filter(const Builder *builder, void **nodes, unsigned count)
{
    for (unsigned i = 0; builder->named && i < count; i++)
        if (is_named(builder->view, nodes[i]))
            return true;
    return view_is_narrowed(builder->view) && !builder->named;
}

static bool opens_by_default(const Builder *builder, Node *node)
{
    if (view_is_narrowed(builder->view))
        return opens_for_filter(builder, (void *[]){node}, 1);
    return node == builder->local ||
           (builder->small && node_is_present(node) &&
            (node_is_switch(node) || !builder->tree->outline.switches->len));
}

static void add_node(Builder *builder, Node *node, unsigned depth)
{
    View *view = builder->view;
    PortId id = port_id(&node->ports[0]);

    if (node == builder->local && !builder->small && !view_is_narrowed(view))
        view->home = view->rows->len;
    view_add(view, (Row){id, node, id, depth, .kind = TREE_NODE, .landmark = node_is_switch(node)});
    if (view_opens(view, opens_by_default(builder, node)))
        add_ports(builder, node, depth + 1);
}

/* A group that the user has not touched shows the local switch, folded as it is. */
static bool shows_local(const Builder *builder, RowKey group)
{
    return builder->local && !view_is_narrowed(builder->view) &&
           !view_fold_of(builder->view, group) && !view_fold_of_rest(builder->view);
}

static void add_nodes(Builder *builder, void **nodes, unsigned count, unsigned depth, bool all)
{
    for (unsigned i = 0; i < count; i++)
        if (all || nodes[i] == builder->local)
            add_node(builder, nodes[i], depth);
}

static bool same_chassis(const Node *a, const Node *b)
{
    return g_ascii_strcasecmp(a->system_name, b->system_name) == 0;
}

static void add_directors(Builder *builder, GPtrArray *boards)
{
    View *view = builder->view;

    for (unsigned first = 0, end = 0; first < boards->len; first = end) {
        Node *board = boards->pdata[first];
        RowKey key = TREE_KEY(TREE_CHASSIS, board->index);
        while (end < boards->len && same_chassis(board, boards->pdata[end]))
            end++;
        view_add(view, (Row){key, board, .kind = TREE_CHASSIS, .landmark = true});
        bool open = view_opens(view, opens_for_filter(builder, boards->pdata + first, end - first));
        if (open || shows_local(builder, key))
            add_nodes(builder, boards->pdata + first, end - first, 1, open);
    }
}

static void add_group(Builder *builder, Group group, GPtrArray *nodes, bool open)
{
    View *view = builder->view;
    const Problems *problems = health_problems(view->subnet);
    Tally *tally = &builder->tree->tallies[group];
    RowKey key = TREE_KEY(TREE_GROUP, group);

    if (!nodes->len)
        return;
    *tally = (Tally){group_name(group, problems && tiers_height(problems->tiers))};
    for (unsigned i = 0; i < nodes->len; i++)
        tally_add(tally, nodes->pdata[i], view->subnet);
    view_add(view, (Row){key, tally, .kind = TREE_GROUP});
    open = view_opens(view, open);
    if (open || shows_local(builder, key))
        add_nodes(builder, nodes->pdata, nodes->len, 1, open);
}

/* Sorted by a figure, the switch with the foremost port comes first. */
static void rank_switches(Builder *builder, GPtrArray *switches)
{
    View *view = builder->view;
    const Query *query = view->query;
    void *ports[UINT8_MAX];

    if (!query->sort || query->sort->type == COLUMN_NAME)
        return;
    for (unsigned i = 0; i < switches->len; i++) {
        Node *node = switches->pdata[i];
        unsigned count = admitted_ports(view, node, ports);
        g_hash_table_insert(
            builder->ranked, node,
            g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *ports), ports, count));
        switches->pdata[i] = count ? ports[0] : &node->ports[0];
    }
    view_sort(view, switches->pdata, switches->len);
    for (unsigned i = 0; i < switches->len; i++)
        switches->pdata[i] = ((Port *)switches->pdata[i])->node;
}

static void add_switches(Builder *builder)
{
    View *view = builder->view;
    const GPtrArray *switches = builder->tree->outline.switches;
    bool flat = builder->small || !view->subnet->discovered;
    GPtrArray *groups[GROUP_ADAPTERS];

    for (Group group = 0; group < GROUP_ADAPTERS; group++)
        groups[group] = g_ptr_array_new();
    FOR_EACH(Node, node, switches) {
        builder->named = builder->named || is_named(view, node);
        if (view_admits_node(view, node))
            g_ptr_array_add(groups[flat ? GROUP_SWITCHES : switch_group(view->subnet, node)], node);
    }
    add_directors(builder, groups[GROUP_DIRECTORS]);
    for (int group = GROUP_DIRECTORS - 1; group >= 0; group--) {
        GPtrArray *nodes = groups[group];
        rank_switches(builder, nodes);
        if (flat)
            add_nodes(builder, nodes->pdata, nodes->len, 0, true);
        else
            add_group(builder, group, nodes, opens_for_filter(builder, nodes->pdata, nodes->len));
    }
    for (Group group = 0; group < GROUP_ADAPTERS; group++)
        g_ptr_array_unref(groups[group]);
}

static void add_adapters(Builder *builder)
{
    View *view = builder->view;
    GPtrArray *all = builder->tree->outline.adapters;
    g_autoptr(GPtrArray) adapters = g_ptr_array_sized_new(all->len);
    bool alone = !view->rows->len;

    if (alone || view_fold_of(view, TREE_KEY(TREE_GROUP, GROUP_ADAPTERS)) == FOLD_OPEN ||
        view_fold_of_rest(view) == FOLD_OPEN)
        nodes_keep_sorted(all);
    for (unsigned i = 0; i < all->len; i++)
        if (view_admits_node(view, all->pdata[i]))
            g_ptr_array_add(adapters, all->pdata[i]);
    add_group(builder, GROUP_ADAPTERS, adapters, alone);
}

static void build(View *view)
{
    Tree *tree = view->state = view->state ?: g_new0(Tree, 1);
    g_autoptr(GHashTable) ranked =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Builder builder = {view, tree, local_switch(view->subnet->fabric), .ranked = ranked};

    outline_update(&tree->outline, view->subnet->fabric);
    builder.small = tree->outline.switches->len <= SMALL_FABRIC_SWITCHES;
    add_switches(&builder);
    if (view->subnet->discovered)
        add_adapters(&builder);
}

/* The shape changes when discovery ends, and once more when the tiers are known. */
static uint64_t validity(View *view)
{
    return view->subnet->discovered + (health_problems(view->subnet) != NULL);
}

static const char *why_empty(View *view)
{
    return view->subnet->discovered ? "No node was found." : "Looking for the fabric…";
}

static void free_tree(void *tree)
{
    outline_clear(&((Tree *)tree)->outline);
    g_free(tree);
}

const ViewType tree_view = {
    .name = "tree",
    .title = "Tree",
    .hints = (const Hint[]){{"search", "search"},
                            {"filter", "filter"},
                            {"toggle", "toggle"},
                            {"peer", "peer"},
                            {"open", "details"},
                            {"trouble", "trouble only"},
                            {"mark", "mark"},
                            {"sort", "sort"},
                            {0}},
    .table = &ports_table,
    .columns = "port,state,phys,width,speed,fdr10,peer,peer_port,note",
    .first_title = "NODE / PORT",
    .nested = true,
    .build = build,
    .validity = validity,
    .freshness = fabric_freshness,
    .why_empty = why_empty,
    .caption = tree_caption,
    .free_state = free_tree,
};
