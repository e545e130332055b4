/* Links that run narrower or slower than they should, and why. Both ends' capabilities give the
 * best possible rate. Similar links show whether less is a fault or the site's design. */
#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/models.h"
#include "backend/fabric/problems/checks/checks.h"
#include "backend/fabric/problems/slowed_links.h"

/* So many links that fall short in the same way have one cause, such as a batch of cables. */
#define ONE_CAUSE 8
#define FEWEST_ALIKE 3
/* One generation less is often meant: most models are sold in a slower version too. */
#define TOO_MANY_GENERATIONS 2

typedef struct {
    Width width;
    Speed speed;
} Rate;

/* The rates of links that are alike. */
typedef struct {
    uint64_t key;
    unsigned count, widths[WIDTH_12X + 1], speeds[SPEED_XDR + 1];
    Subject first_to_fail[SPEED_XDR + 1], first_far_below[SPEED_XDR + 1];
} RateCounts;

/* Which links are compared: all host links or all between switches; those of one level or kind of
 * host; those between the same two models. */
typedef enum { ALIKE_SORT, ALIKE_ROLE, ALIKE_MODELS, ALIKE_COUNT } Likeness;

typedef struct {
    Checker *checker;
    GHashTable *rate_counts;
    GHashTable *first_slowed; /* a slower node to the Subject of its first link */
    RateCounts *last[ALIKE_COUNT];
} Rates;

static RateCounts *counts_of(Rates *rates, const Port *port, Likeness likeness)
{
    const Node *near = port->node, *far = port->neighbour;
    const Host *host = hosts_find(rates->checker->hosts, far);
    const Tiers *tiers = rates->checker->tiers;
    uint64_t role = host ? host->like : tiers_level(tiers, near) + tiers_level(tiers, far);
    uint64_t key = likeness << 1 | node_is_switch(far);

    if (likeness >= ALIKE_ROLE)
        key |= role << 4;
    /* Where the models are unknown, links are alike between the same two nodes, and from one switch
     * to similar hosts. */
    if (likeness >= ALIKE_MODELS && (!near->facts.device_id || !far->facts.device_id))
        key = (key & 0xf) | 8 | (uint64_t)near->index << 4 |
              (host && host->like ? (uint64_t)host->like << 32 | UINT64_C(1) << 63
                                  : (uint64_t)far->index << 32);
    else if (likeness >= ALIKE_MODELS)
        key |= (uint64_t)MIN(near->facts.device_id, far->facts.device_id) << 32 |
               (uint64_t)MAX(near->facts.device_id, far->facts.device_id) << 48;

    RateCounts **counts = &rates->last[likeness];
    if (!*counts || (*counts)->key != key)
        *counts = g_hash_table_lookup(rates->rate_counts, &key);
    if (!*counts) {
        *counts = g_new0(RateCounts, 1);
        (*counts)->key = key;
        g_hash_table_add(rates->rate_counts, *counts);
    }
    return *counts;
}

static unsigned best_reached(const unsigned *counts, unsigned best, double by_how_many)
{
    for (unsigned reached = counts[best]; best && reached < by_how_many; reached += counts[best])
        best--;
    return best;
}

/* The best rate that this share of the links reach. */
static Rate usual_rate(const RateCounts *counts, double share)
{
    return (Rate){best_reached(counts->widths, WIDTH_12X, counts->count * share),
                  best_reached(counts->speeds, SPEED_XDR, counts->count * share)};
}

static Rate rate_of(const Port *port)
{
    return (Rate){port->facts.width, port->facts.speed};
}

/* Two lanes are what a split port and its adapter are meant to have. */
static bool is_split_link(const Port *port, Rate usual)
{
    unsigned other_half = port->number % 2 ? port->number + 1U : port->number - 1U;

    return port->facts.width == WIDTH_2X &&
           (usual.width <= WIDTH_2X || is_split_switch(port->node) ||
            is_split_switch(port->peer->node) ||
            (other_half <= port->node->port_count &&
             port->node->ports[other_half].facts.width == WIDTH_2X));
}

/* No worse than the link's present rate. Ports that support 8x or 12x are seldom cabled so. */
static Rate best_of(const Port *port, unsigned widths, unsigned speeds, Rate usual)
{
    Width widest = is_split_link(port, usual) ? WIDTH_2X
                   : link_may_be_plane(port)  ? usual.width
                                              : MAX(usual.width, WIDTH_4X);
    Rate now = rate_of(port);
    Rate best = {rate_best(widths & (RATE_BIT(widest + 1) - 1)), rate_best(speeds)};

    if (port->facts.speed_uncertain && best.speed <= SPEED_FDR10)
        best.speed = now.speed;
    return (Rate){MAX(best.width, now.width), MAX(best.speed, now.speed)};
}

static bool is_below(Rate rate, Rate other)
{
    return rate.width < other.width || rate.speed < other.speed;
}

static Problem *shortfall(ProblemKind kind, const Port *port, Rate better, const char *because)
{
    Rate now = rate_of(port);
    Problem *problem = problem_new(kind, "runs at %s %s, not %s %s: %s", width_name(now.width),
                                   speed_name(now.speed), width_name(better.width),
                                   speed_name(better.speed), because);

    problem->measure = 1 - rate_bits_per_second(now.width, now.speed) /
                               rate_bits_per_second(better.width, better.speed);
    return problem;
}

static void report_failure_to_train(Rates *rates, const Port *port, Rate allowed, RateCounts *alike)
{
    Rate now = rate_of(port);
    bool is_common = now.width == allowed.width && alike->speeds[now.speed] >= ONE_CAUSE &&
                     alike->speeds[now.speed] * 2 > alike->count;
    Problem *problem =
        shortfall(PROBLEM_FAILED_TO_TRAIN, port, allowed,
                  is_common ? "failed to train, like most similar links" : "failed to train");
    Subject *first = &alike->first_to_fail[now.speed];

    if (is_common) {
        *first = *first ? *first : link_subject(port);
        problem->severity = SEVERITY_WARNING;
        problem_advise(problem, "check what the cables are rated for, and the firmware");
    } else {
        problem_advise(problem,
                       "`reset` the port; if that does not help, reseat or replace the cable");
    }
    findings_add_link(rates->checker->findings, problem, port, is_common ? *first : 0);
}

static Problem *describe_limit(const Port *port, Rate supported)
{
    bool narrow = port->facts.width < supported.width;
    bool is_near = narrow ? !(port->facts.widths_enabled & RATE_BIT(supported.width))
                          : !(port->facts.speeds_enabled & RATE_BIT(supported.speed));
    const Port *limited = is_near ? port : port->peer;
    g_autofree char *because = g_strconcat("a port setting limits it", end_tag(limited), NULL);
    Problem *problem = shortfall(PROBLEM_LIMITED_BY_CONFIG, port, supported, because);

    problem_advise(problem, "set `%s` on %s, and see that the SM does not force it back",
                   narrow                           ? "width auto"
                   : supported.speed == SPEED_FDR10 ? "fdr10 on"
                                                    : "speed auto",
                   port_label(limited).text);
    return problem;
}

/* NULL unless an operator has slowed the link, and the SM has since wiped the setting. */
static Problem *describe_own_limit(const Checker *checker, const Port *port, Rate allowed)
{
    const Limits *limits = checker->criteria->limits;
    const Event *change = limits ? limits_find(limits, port) : NULL;

    if (!change)
        return NULL;

    g_autofree char *moment = moment_text(change->time);
    g_autofree char *because =
        g_strdup_printf("set so by %s at %s%s%s", change->user ? change->user : "an operator",
                        moment, change->reason ? ": " : "", change->reason ? change->reason : "");
    Problem *problem = shortfall(PROBLEM_LIMITED_BY_CONFIG, port, allowed, because);
    problem_advise(problem, "`reset` the port for its full rate, which both ends allow again");
    return problem;
}

static unsigned generation(Speed speed)
{
    return speed >= SPEED_FDR10 ? speed - 1 : speed; /* FDR10 counts as QDR */
}

static bool is_generations_below(const Port *port, Speed speed)
{
    return generation(speed) >= generation(port->facts.speed) + TOO_MANY_GENERATIONS;
}

/* What a port says that it supports may depend on its cable, so the models count too. */
static Speed hardware_speed(const Port *port)
{
    Speed near = node_generation(port->node), far = node_generation(port->neighbour);

    return MAX(MIN(near, far), port_could_be_speed(port));
}

static bool is_far_below_hardware(const Port *port)
{
    return is_generations_below(port, hardware_speed(port));
}

static bool report_slower_peer(Rates *rates, const Port *port, Rate usual)
{
    const Port *ends[] = {port, port->peer};

    for (unsigned i = 0; i < 2; i++) {
        const PortFacts *facts = &ends[i]->facts;
        Rate own = best_of(port, facts->widths_supported, facts->speeds_supported, usual);
        Rate target = {MIN(own.width, usual.width), MIN(own.speed, usual.speed)};

        if (!is_below(rate_of(port), target))
            continue;
        Label slower = node_label(ends[!i]->node);
        g_autofree char *because =
            g_strconcat("the port supports no more", end_tag(ends[!i]), NULL);
        Problem *problem = shortfall(PROBLEM_SLOWER_PEER, port, target, because);
        problem_advise(problem,
                       is_far_below_hardware(port)
                           ? "the model of %s can do more: check its cable and firmware"
                           : "upgrade %s to match the others, or `ack` it",
                       slower.text);

        void *first = g_hash_table_lookup(rates->first_slowed, ends[!i]->node);
        if (!first)
            g_hash_table_insert(rates->first_slowed, ends[!i]->node,
                                GUINT_TO_POINTER(link_subject(port)));
        findings_add_link(rates->checker->findings, problem, port, GPOINTER_TO_UINT(first));
        return true;
    }
    return false;
}

/* The rate of two thirds of the links, but no less than this link's. Only 1x counts as too
 * narrow, since 2x may be a split cable. */
static Rate clearly_usual(const Port *port, const RateCounts *counts)
{
    Rate now = rate_of(port), usual = counts->count < FEWEST_ALIKE ? now : usual_rate(counts, 0.66);

    if (port->facts.speed_uncertain && usual.speed == SPEED_FDR10)
        usual.speed = now.speed;
    if (now.width != WIDTH_1X)
        usual.width = now.width;
    else if (usual.width != WIDTH_2X && !link_may_be_plane(port))
        usual.width = WIDTH_4X;
    return (Rate){usual.width, MAX(usual.speed, now.speed)};
}

/* A dump does not record what ports support, so only links between the same models are compared. */
static Problem *compare_with_same_models(Rates *rates, const Port *port)
{
    Rate usual = clearly_usual(port, counts_of(rates, port, ALIKE_MODELS));

    if (!is_below(rate_of(port), usual))
        return NULL;

    Problem *problem = shortfall(PROBLEM_DEGRADED, port, usual,
                                 port->facts.width < usual.width ? "only one lane is up"
                                                                 : "similar links are faster");
    problem_advise(problem, "run `problems` on the live fabric, which tells why");
    return problem;
}

/* Reported without comparing, and even if all links are like it: no site would choose this. */
static void report_far_below_hardware(Rates *rates, const Port *port, RateCounts *alike)
{
    Rate now = rate_of(port);
    Speed supported = port_could_be_speed(port);
    Subject *first = &alike->first_far_below[now.speed];
    Problem *problem;

    if (supported) {
        problem = describe_limit(port, (Rate){now.width, supported});
    } else {
        problem = shortfall(PROBLEM_DEGRADED, port, (Rate){now.width, hardware_speed(port)},
                            "the models at both ends can do more");
        problem_advise(problem, "check what the cable is rated for, and the ports' settings");
    }
    *first = *first ? *first : link_subject(port);
    findings_add_link(rates->checker->findings, problem, port,
                      alike->speeds[now.speed] >= ONE_CAUSE ? *first : 0);
}

static void check_link(Rates *rates, const Port *port)
{
    const PortFacts *near = &port->facts, *far = &port->peer->facts;
    unsigned widths = near->widths_supported & far->widths_supported;
    unsigned speeds = near->speeds_supported & far->speeds_supported;
    RateCounts *role = counts_of(rates, port, ALIKE_ROLE);
    RateCounts *alike = role->count < FEWEST_ALIKE ? counts_of(rates, port, ALIKE_SORT) : role;
    Rate now = rate_of(port), usual = usual_rate(alike, 0.5);
    Rate supported = best_of(port, widths, speeds, usual);
    Rate allowed = best_of(port, widths & near->widths_enabled & far->widths_enabled,
                           speeds & near->speeds_enabled & far->speeds_enabled, usual);
    /* A limit that most similar links have too is the site's choice. */
    Rate expected = {supported.width, MIN(supported.speed, MAX(usual.speed, now.speed))};
    Problem *problem = NULL;

    if (!widths || !speeds) {
        problem = compare_with_same_models(rates, port);
        if (!problem && is_far_below_hardware(port))
            report_far_below_hardware(rates, port, alike);
    } else if (is_below(now, allowed)) {
        problem = describe_own_limit(rates->checker, port, allowed);
        if (!problem)
            report_failure_to_train(rates, port, allowed, alike);
    } else if (is_below(now, expected)) {
        problem = describe_limit(port, expected);
    } else if (!report_slower_peer(rates, port, clearly_usual(port, role)) &&
               is_far_below_hardware(port)) {
        report_far_below_hardware(rates, port, alike);
    }
    if (problem)
        findings_add_link(rates->checker->findings, problem, port, 0);
}

static bool is_judged(const Port *port)
{
    return port->peer && port->facts.width && port->facts.speed && port_key_end(port) == port &&
           !node_is_sharp(port->neighbour) && !link_is_for_management(port);
}

static void count_link(Rates *rates, const Port *port)
{
    Likeness end = port->facts.speeds_supported ? ALIKE_MODELS : ALIKE_COUNT;

    for (Likeness likeness = 0; likeness < end; likeness++) {
        RateCounts *counts = counts_of(rates, port, likeness);

        counts->count++;
        counts->widths[port->facts.width]++;
        counts->speeds[port->facts.speed]++;
    }
}

static bool has_faster_ends(const Port *port)
{
    return port_could_be_speed(port) || is_far_below_hardware(port);
}

void check_rates(Checker *checker)
{
    g_autoptr(GHashTable) rate_counts =
        g_hash_table_new_full(guid_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) first_slowed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    Rates rates = {checker, rate_counts, first_slowed};
    Rate top = {WIDTH_4X}, bottom = {WIDTH_12X, SPEED_XDR};
    bool could_be_faster = false;

    FOR_EACH_NODE(checker->fabric, node) {
        FOR_EACH_PORT(node, port) {
            if (!is_judged(port))
                continue;
            g_ptr_array_add(links, port);
            top = (Rate){MAX(top.width, port->facts.width), MAX(top.speed, port->facts.speed)};
            bottom =
                (Rate){MIN(bottom.width, port->facts.width), MIN(bottom.speed, port->facts.speed)};
            could_be_faster = could_be_faster || has_faster_ends(port);
        }
    }
    /* A shortcut: on most fabrics every link runs at the best rate seen. */
    if (!could_be_faster && !is_below(bottom, top))
        return;
    FOR_EACH(const Port, port, links)
        count_link(&rates, port);
    FOR_EACH(const Port, port, links)
        if (is_below(rate_of(port), top) || (could_be_faster && has_faster_ends(port)))
            check_link(&rates, port);
}
