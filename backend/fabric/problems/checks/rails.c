/* Hosts with fewer links than similar hosts have. */
#include "backend/fabric/problems/checks/checks.h"

typedef struct {
    Checker *checker;
    const Host **whole; /* by like: some host that has all its rails */
    /* From a switch to the problem of its first host that lacks a rail, where all its hosts do. */
    GHashTable *first_lack;
    GHashTable *shared; /* those of the first that others have joined */
} Rails;

static Port *first_link(const Host *host)
{
    for (unsigned i = 0; i < host->adapter_count; i++)
        FOR_EACH_PORT(host->adapters[i], port)
            if (port->peer)
                return port;
    return NULL;
}

static bool has_rail(const Host *host, const Port *rail)
{
    for (unsigned i = 0; i < host->adapter_count; i++) {
        const Node *adapter = host->adapters[i];
        if (!g_strcmp0(adapter->member, rail->node->member) &&
            rail->number <= adapter->port_count && adapter->ports[rail->number].peer)
            return true;
    }
    return false;
}

/* A new array of the model's rails that the host lacks; NULL if its adapters have other names. */
static GPtrArray *rails_lacking(const Host *host, const Host *model)
{
    GPtrArray *lacking = g_ptr_array_new();

    for (unsigned i = 0; i < model->adapter_count; i++)
        FOR_EACH_PORT(model->adapters[i], port)
            if (port->peer && !has_rail(host, port))
                g_ptr_array_add(lacking, port);
    if (lacking->len != model->links - host->links)
        g_clear_pointer(&lacking, g_ptr_array_unref);
    return lacking;
}

/* A similar, whole host on the same switch shows where the missing rail belongs. */
static const Host *whole_neighbour(const Checker *checker, const Host *host, const Node *leaf)
{
    FOR_EACH_PORT(leaf, port) {
        const Host *other = port->peer ? hosts_find(checker->hosts, port->peer->node) : NULL;
        if (other && other->like == host->like && other->links == host->usual_links)
            return other;
    }
    return NULL;
}

static Subject known_cause(const Checker *checker, const Host *host)
{
    for (unsigned i = 0; i < host->adapter_count; i++) {
        const Node *adapter = host->adapters[i];
        if (!node_is_present(adapter) && findings_have(checker->findings, node_subject(adapter)))
            return node_subject(adapter);
        FOR_EACH_PORT(adapter, port)
            if (!port->peer && findings_have(checker->findings, link_subject(port)))
                return link_subject(port);
    }
    return 0;
}

static Problem *describe(const Host *host, const GPtrArray *lacking)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (unsigned i = 0; lacking && i < lacking->len; i++) {
        const Port *rail = lacking->pdata[i];
        g_string_append_printf(names, "%s %s", i ? "," : ": no link on",
                               rail->node->member ? rail->node->member : "its adapter");
        if (rail->node->port_count > 1)
            g_string_append_printf(names, " port %u", rail->number);
    }

    bool lacks_rail = host_lacks_rails(host);
    unsigned usual = lacks_rail ? host->usual_rails : host->usual_links;
    unsigned missing = usual - (lacks_rail ? host->rails : host->links);
    Problem *problem =
        problem_new(PROBLEM_MISSING_RAIL, "%u of the usual %u %s %s missing%s", missing, usual,
                    lacks_rail ? "rails" : "planes", missing == 1 ? "is" : "are", names->str);
    problem->measure = host->usual_links - host->links;
    problem_advise(problem, "run ibstat on %s, then check that adapter and its cable",
                   host_name(host));
    return problem;
}

/* If no similar host on this switch has all its rails, the other rail's switch is what is
 * missing. */
static Subject share_cause(Rails *rails, Problem *problem, const Port *link)
{
    Node *leaf = link->peer->node;
    Problem *first = g_hash_table_lookup(rails->first_lack, leaf);

    if (!first) {
        g_hash_table_insert(rails->first_lack, leaf, problem);
        return rails->checker->lost_leaf;
    }
    if (g_hash_table_add(rails->shared, first)) {
        g_autofree char *text = first->text;
        first->text = g_strdup_printf("%s; every similar host on %s lacks a rail too", text,
                                      node_label(leaf).text);
        problem_advise(first, "a whole switch seems to be missing: check the one for this rail");
    }
    return node_subject(first->at.node);
}

static void check_host(Rails *rails, const Host *host)
{
    const Port *link = first_link(host);
    const Host *neighbour = whole_neighbour(rails->checker, host, link->peer->node);
    const Host *model = neighbour ? neighbour : rails->whole[host->like];
    g_autoptr(GPtrArray) lacking =
        model && model->links > host->links ? rails_lacking(host, model) : NULL;
    Problem *problem = describe(host, lacking);
    Subject cause = known_cause(rails->checker, host);

    if (!cause && neighbour && lacking) {
        const Node *leaf = ((Port *)lacking->pdata[0])->peer->node;
        cause = unexplained_port(rails->checker, leaf);
        problem_advise(problem,
                       "run ibstat on %s, then check that adapter and its cable; its "
                       "neighbour's goes to %s",
                       host_name(host), node_label(leaf).text);
    } else if (!cause && !neighbour) {
        cause = share_cause(rails, problem, link);
    }
    findings_add_node(rails->checker->findings, problem, link->node, cause);
    problem->at.is_host = true;
}

void check_rails(Checker *checker)
{
    g_autofree const Host **whole = g_new0(const Host *, checker->hosts->like_count + 1);
    g_autoptr(GHashTable) first_lack = g_hash_table_new(NULL, NULL),
                          shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) short_of_rails = g_ptr_array_new();
    Rails rails = {checker, whole, first_lack, shared};

    FOR_EACH(Host, host, checker->hosts->all) {
        const Host **model = &whole[host->like];

        if (host_lacks_links(host))
            g_ptr_array_add(short_of_rails, host);
        else if (host->links > 1 && host->links == host->usual_links &&
                 (!*model || hosts_compare(&host, model) < 0))
            *model = host;
    }
    g_ptr_array_sort(short_of_rails, hosts_compare);
    FOR_EACH(const Host, host, short_of_rails)
        check_host(&rails, host);
}
