#include "backend/fabric/tiers.h"

static Node *add_switch(Fabric *fabric)
{
    return fabric_add_node(fabric, fabric->nodes->len, NODE_SWITCH, 36);
}

static Port *free_port(Node *node)
{
    FOR_EACH_PORT(node, port)
        if (!port->peer)
            return port;
    g_assert_not_reached();
}

static void cable(Fabric *fabric, Node *a, Node *b)
{
    fabric_link(fabric, free_port(a), free_port(b));
}

static Node *add_hosts(Fabric *fabric, Node *leaf, unsigned count)
{
    Node *host = NULL;

    while (count--) {
        host = fabric_add_node(fabric, fabric->nodes->len, NODE_ADAPTER, 1);
        cable(fabric, leaf, host);
    }
    return host;
}

enum { PODS = 4, HALF = 4 };

typedef struct {
    Fabric *fabric;
    Node *leaves[PODS][HALF], *spines[PODS][HALF], *cores[HALF][HALF];
} Tree;

/* Without hosts. */
static Tree three_levels(void)
{
    Tree tree = {fabric_new(NULL)};

    for (unsigned i = 0; i < PODS * HALF; i++) {
        tree.leaves[i / HALF][i % HALF] = add_switch(tree.fabric);
        tree.spines[i / HALF][i % HALF] = add_switch(tree.fabric);
        tree.cores[i / HALF][i % HALF] = add_switch(tree.fabric);
    }
    for (unsigned pod = 0; pod < PODS; pod++) {
        for (unsigned i = 0; i < HALF * HALF; i++) {
            cable(tree.fabric, tree.leaves[pod][i / HALF], tree.spines[pod][i % HALF]);
            cable(tree.fabric, tree.spines[pod][i / HALF], tree.cores[i / HALF][i % HALF]);
        }
    }
    return tree;
}

static void populate(const Tree *tree, unsigned leaves)
{
    for (unsigned i = 0; i < leaves; i++)
        add_hosts(tree->fabric, tree->leaves[i / HALF][i % HALF], HALF);
}

static void check_and_free(const Tree *tree)
{
    g_autoptr(Tiers) tiers = tiers_new(tree->fabric);

    g_assert_cmpuint(tiers_height(tiers), ==, TIER_CORE);
    for (unsigned i = 0; i < PODS * HALF; i++) {
        const Node *spine = tree->spines[i / HALF][i % HALF];
        unsigned uplinks = 0;

        g_assert_cmpuint(tiers_level(tiers, tree->leaves[i / HALF][i % HALF]), ==, TIER_LEAF);
        g_assert_cmpuint(tiers_level(tiers, spine), ==, TIER_SPINE);
        g_assert_cmpuint(tiers_level(tiers, tree->cores[i / HALF][i % HALF]), ==, TIER_CORE);
        FOR_EACH_PORT(spine, port)
            uplinks += tiers_is_uplink(tiers, port);
        g_assert_cmpuint(uplinks, ==, HALF);
    }
    fabric_free(tree->fabric);
}

static void test_leaves_without_hosts(void)
{
    for (unsigned leaves = 1; leaves <= PODS * HALF; leaves++) {
        Tree tree = three_levels();

        populate(&tree, leaves);
        check_and_free(&tree);
    }
}

static void test_hosts_higher_up(void)
{
    Tree tree = three_levels();

    populate(&tree, PODS * HALF);
    add_hosts(tree.fabric, tree.spines[0][0], 2);
    add_hosts(tree.fabric, tree.cores[1][1], 1);
    for (unsigned i = 0; i < HALF; i++)
        add_hosts(tree.fabric, tree.cores[2][2], 1)->facts.device_id = 0xcf09;
    check_and_free(&tree);
}

static void test_failures_move_nothing(void)
{
    Tree tree = three_levels();

    populate(&tree, PODS * HALF);
    FOR_EACH_NODE(tree.fabric, node)
        FOR_EACH_PORT(node, port)
            if ((node->index + port->number) % 3)
                fabric_unlink(tree.fabric, port);
    check_and_free(&tree);
}

/* A height of 1 makes a ring. */
static void check_torus(unsigned width, unsigned height, bool evenly)
{
    g_autoptr(Fabric) fabric = fabric_new(NULL);

    for (unsigned i = 0; i < width * height; i++)
        add_switch(fabric);
    for (unsigned i = 0; i < width * height; i++) {
        Node *node = fabric_node_at(fabric, i + 1);

        cable(fabric, node, fabric_node_at(fabric, i - i % width + (i + 1) % width + 1));
        if (height > 1)
            cable(fabric, node, fabric_node_at(fabric, (i + width) % (width * height) + 1));
        add_hosts(fabric, node, evenly ? 2 : (i + i / width) % 2 * 4);
    }

    g_autoptr(Tiers) tiers = tiers_new(fabric);
    g_assert_cmpuint(tiers_height(tiers), ==, 0);
    FOR_EACH_NODE(fabric, node)
        FOR_EACH_PORT(node, port)
            g_assert_false(tiers_is_uplink(tiers, port));
}

static void test_no_tree(void)
{
    check_torus(4, 1, true);
    check_torus(4, 4, true);
    check_torus(8, 1, false);
    check_torus(6, 6, false);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tiers/leaves-without-hosts", test_leaves_without_hosts);
    g_test_add_func("/tiers/hosts-higher-up", test_hosts_higher_up);
    g_test_add_func("/tiers/failures-move-nothing", test_failures_move_nothing);
    g_test_add_func("/tiers/no-tree", test_no_tree);
    return g_test_run();
}
