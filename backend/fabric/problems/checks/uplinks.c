/* Switches with fewer uplinks than those that hang from the same switches. */
#include "backend/fabric/models.h"
#include "backend/fabric/problems/checks/checks.h"

#define MOST_NAMED 4

typedef struct {
    uint8_t uplinks, downlinks, uppers; /* links that are up, and the switches that they lead to */
    uint8_t shared;                     /* how many of those are above the switch in hand too */
    uint32_t counted_for, counted_via;  /* node indexes */
} Tally;

typedef struct {
    Problem *problem;
    Node *node;
    Subject cause;
    Node *upper; /* the one switch that all its missing cables lead to, if no cause is known */
    unsigned cables;
} Shortage;

static bool goes_up(const Checker *checker, const Port *port)
{
    return port->peer && tiers_is_uplink(checker->tiers, port);
}

static unsigned links_between(const Node *from, const Node *to)
{
    unsigned count = 0;

    FOR_EACH_PORT(from, port)
        count += port->peer && port->neighbour == to;
    return count;
}

static bool is_first_link_there(const Port *link)
{
    FOR_EACH_PORT(link->node, port)
        if (port->peer && port->neighbour == link->peer->node)
            return port == link;
    return false;
}

/* A new array of the other switches under any of this one's, with `shared` filled in. */
static GPtrArray *under_same_switches(const Checker *checker, Tally *tallies, const Node *node)
{
    GPtrArray *others = g_ptr_array_new();

    FOR_EACH_PORT(node, up) {
        if (!goes_up(checker, up) || !is_first_link_there(up))
            continue;
        const Node *upper = up->peer->node;
        FOR_EACH_PORT(upper, down) {
            Node *other = down->peer ? down->peer->node : NULL;
            if (!other || other == node ||
                tiers_level(checker->tiers, other) != tiers_level(checker->tiers, node))
                continue;
            Tally *tally = &tallies[other->index];
            if (tally->counted_for != node->index) {
                *tally = (Tally){tally->uplinks, tally->downlinks, tally->uppers, 0, node->index};
                g_ptr_array_add(others, other);
            }
            tally->shared += tally->counted_via != upper->index;
            tally->counted_via = upper->index;
        }
    }
    return others;
}

/* A small switch on a few of the spines is built that way, but a full-size one has lost uplinks. */
static bool is_alike(const Tally *own, const Tally *other)
{
    return other->shared * 2 > own->uppers &&
           (other->shared * 2 > other->uppers || own->downlinks * 2 > other->downlinks);
}

static int compare_uplinks(const void *first, const void *second, void *tallies)
{
    const Node *a = *(Node *const *)first, *b = *(Node *const *)second;
    int order = ((Tally *)tallies)[b->index].uplinks - ((Tally *)tallies)[a->index].uplinks;

    return order ? order : node_compare(a, b);
}

/* A similar switch that has as many uplinks as at least half of them have. */
static const Node *usual_switch(const Checker *checker, Tally *tallies, const Node *node)
{
    g_autoptr(GPtrArray) like = under_same_switches(checker, tallies, node);

    for (unsigned i = like->len; i--;)
        if (!is_alike(&tallies[node->index], &tallies[((Node *)like->pdata[i])->index]))
            g_ptr_array_remove_index_fast(like, i);
    g_ptr_array_sort_with_data(like, compare_uplinks, tallies);
    return like->len ? like->pdata[(like->len - 1) / 2] : NULL;
}

/* The first of its own ports whose problems explain the missing uplinks, if any. */
static Subject own_cause(const Checker *checker, const Node *node, unsigned shortage)
{
    Subject first = 0;
    unsigned count = 0;

    FOR_EACH_PORT(node, port) {
        if (port->peer || !findings_have(checker->findings, link_subject(port)) ||
            (port_cabled_peer(port) && !tiers_is_uplink(checker->tiers, port)))
            continue;
        first = first ? first : link_subject(port);
        count++;
    }
    return count >= shortage ? first : 0;
}

static void name_port(GString *text, const Port *port, unsigned named_before)
{
    CageLabel label = model_cage_label(port);

    if (named_before < MOST_NAMED)
        g_string_append_printf(text, *label.text ? "%s%u (%s)" : "%s%u", named_before ? ", " : "",
                               port->number, label.text);
    else if (named_before == MOST_NAMED)
        g_string_append(text, " and more");
}

/* If its uplinks are on the same ports as those of `similar`, the empty ones are missing. */
static void advise_on_ports(const Checker *checker, Problem *problem, const Node *node,
                            const Node *similar)
{
    g_autoptr(GString) ports = g_string_new(NULL);
    unsigned count = 0;

    if (node->port_count != similar->port_count)
        return;
    FOR_EACH_PORT(node, port) {
        bool is_usual = goes_up(checker, &similar->ports[port->number]);

        if (port->peer && goes_up(checker, port) != is_usual)
            return;
        if (is_usual && !port->peer)
            name_port(ports, port, count++);
    }
    problem_advise(problem, "check port%s %s, where %s has %s", plural(count, "s"), ports->str,
                   node_label(similar).text, count == 1 ? "an uplink" : "uplinks");
}

/* The empty port of `upper` with the number that the switch's other uplinks all arrive at. */
static const Port *usual_port_above(const Checker *checker, const Node *node, const Node *upper)
{
    unsigned number = 0, count = 0;

    FOR_EACH_PORT(node, port) {
        if (!goes_up(checker, port))
            continue;
        if (count++ && port->peer->number != number)
            return NULL;
        number = port->peer->number;
    }
    return count > 1 && number <= upper->port_count && !upper->ports[number].peer
               ? &upper->ports[number]
               : NULL;
}

static Shortage describe(const Checker *checker, Node *node, const Node *similar, unsigned has,
                         unsigned usual)
{
    g_autoptr(GString) where = g_string_new(NULL);
    Subject cause = own_cause(checker, node, usual - has), far_cause = 0;
    unsigned named = 0, lacking = 0;
    Node *last_upper = NULL;

    FOR_EACH_PORT(similar, up) {
        if (!goes_up(checker, up) || !is_first_link_there(up))
            continue;
        Node *upper = up->peer->node;
        unsigned own = links_between(node, upper), theirs = links_between(similar, upper);
        if (own >= theirs)
            continue;
        lacking += theirs - own;
        last_upper = upper;
        far_cause = unexplained_port(checker, upper);
        if (named++ < MOST_NAMED)
            g_string_append_printf(where, "%s %u to %s", named > 1 ? "," : "", theirs - own,
                                   node_label(upper).text);
    }
    if (named > MOST_NAMED)
        g_string_append(where, " and more");

    /* If the two are cabled differently, we cannot say which cables are missing. */
    g_autofree char *missing =
        !last_upper || lacking != usual - has ? g_strdup("")
        : named > 1
            ? g_strdup_printf("%u cables are missing:%s; ", lacking, where->str)
            : g_strdup_printf("%u cable%s to %s %s missing; ", lacking, plural(lacking, "s"),
                              node_label(last_upper).text, lacking == 1 ? "is" : "are");
    Problem *problem = problem_new(PROBLEM_FEW_UPLINKS, "%s%u of the usual %u uplinks %s up",
                                   missing, has, usual, has == 1 ? "is" : "are");
    problem->measure = 1 - (double)has / usual;
    problem_advise(problem,
                   checker->criteria->live
                       ? "compare its down ports with those of %s, and check their cables"
                       : "compare its uplinks with those of %s, and look for the missing cables",
                   node_label(similar).text);
    advise_on_ports(checker, problem, node, similar);
    cause = cause || lacking > 1 ? cause : far_cause;
    return (Shortage){problem, node, cause,
                      !cause && named == 1 && lacking == usual - has ? last_upper : NULL, lacking};
}

static int compare_shortages(const void *first, const void *second)
{
    const Shortage *a = first, *b = second;
    int order = (int)(a->upper ? a->upper->index : 0) - (int)(b->upper ? b->upper->index : 0);

    return order ? order : node_compare(a->node, b->node);
}

/* Several switches lack cables to the same upper switch, so that one heads the row. `own` is its
 * own shortage of uplinks, if any, since a node has only one finding of each kind. */
static void report_upper(Checker *checker, Shortage *shortages, unsigned count, Problem *own,
                         unsigned downlinks)
{
    g_autoptr(GString) text = g_string_new(NULL), ports = g_string_new(NULL);
    Node *upper = shortages->upper;
    unsigned cables = 0, known_ports = 0;

    g_string_printf(text, "cables from %u switches are missing", count);
    for (unsigned i = 0; i < count; i++) {
        const Port *port = usual_port_above(checker, shortages[i].node, upper);

        if (port)
            name_port(ports, port, known_ports++);
        shortages[i].cause = node_subject(upper);
        cables += shortages[i].cables;
        if (i < MOST_NAMED)
            g_string_append_printf(text, "%s %s", i ? "," : ":",
                                   node_label(shortages[i].node).text);
    }
    if (count > MOST_NAMED)
        g_string_append(text, " and more");
    if (own) {
        g_autofree char *before = own->text;
        own->text = g_strdup_printf("%s; %s", before, text->str);
        return;
    }

    Problem *problem = problem_new(PROBLEM_FEW_UPLINKS, "%s", text->str);
    problem->measure = (double)cables / (cables + downlinks);
    if (known_ports == cables)
        problem_advise(problem, "check ports %s, which those switches use elsewhere", ports->str);
    else
        problem_advise(problem, "check its ports and cables to those switches");
    findings_add_node(checker->findings, problem, upper, 0);
}

static void report(Checker *checker, GArray *all, const Tally *tallies)
{
    g_autoptr(GHashTable) by_node = g_hash_table_new(NULL, NULL);
    Shortage *shortages = (Shortage *)all->data;

    g_array_sort(all, compare_shortages);
    for (unsigned i = 0; i < all->len; i++)
        g_hash_table_insert(by_node, shortages[i].node, shortages[i].problem);
    for (unsigned first = 0, end = 0; first < all->len; first = end) {
        const Node *upper = shortages[first].upper;

        while (end < all->len && shortages[end].upper == upper)
            end++;
        if (upper && end - first > 1)
            report_upper(checker, &shortages[first], end - first,
                         g_hash_table_lookup(by_node, upper), tallies[upper->index].downlinks);
    }
    for (unsigned i = 0; i < all->len; i++)
        findings_add_node(checker->findings, shortages[i].problem, shortages[i].node,
                          shortages[i].cause);
}

static void count_uppers(const Checker *checker, Tally *tallies, const Node *node)
{
    FOR_EACH_PORT(node, port) {
        Tally *own = &tallies[node->index];

        if (goes_up(checker, port)) {
            Tally *upper = &tallies[port->neighbour->index];
            own->uplinks++;
            own->uppers += upper->counted_via != node->index;
            upper->counted_via = node->index;
        } else if (port->peer && !node_is_sharp(port->neighbour)) {
            own->downlinks++;
        }
    }
}

void check_uplinks(Checker *checker)
{
    g_autofree Tally *tallies = g_new0(Tally, checker->fabric->nodes->len);
    g_autofree unsigned *most = g_new0(unsigned, tiers_height(checker->tiers) + 1);
    g_autoptr(GArray) shortages = g_array_new(FALSE, FALSE, sizeof(Shortage));

    FOR_EACH_NODE(checker->fabric, node) {
        unsigned level = tiers_level(checker->tiers, node);
        if (level)
            count_uppers(checker, tallies, node);
        most[level] = MAX(most[level], tallies[node->index].uplinks);
    }
    FOR_EACH_NODE(checker->fabric, node) {
        unsigned has = tallies[node->index].uplinks;
        if (!has || has == most[tiers_level(checker->tiers, node)])
            continue;
        const Node *similar = usual_switch(checker, tallies, node);
        if (similar && has < tallies[similar->index].uplinks) {
            Shortage shortage =
                describe(checker, node, similar, has, tallies[similar->index].uplinks);
            g_array_append_val(shortages, shortage);
        }
    }
    report(checker, shortages, tallies);
}
