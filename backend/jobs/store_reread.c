#include "backend/jobs/store_reread.h"

#include "backend/jobs/explore/survey.h"
#include "backend/store/error_totals.h"

/* Two runs that see the fabric from different sides may never agree about a node. */
#define MOST_CORRECTIONS 3
#define CORRECTIONS_LAST G_TIME_SPAN_HOUR

typedef struct {
    uint64_t touch;
    int64_t first_at; /* monotonic */
    unsigned count;   /* since we last saw the node change */
} Corrections;

typedef struct {
    Engine *engine;
    GHashTable *corrections; /* by node */
    GArray *places;
    void (*done)(void *data);
    void *data;
} Reread;

static void *reread_create(Engine *engine)
{
    Reread *reread = g_new(Reread, 1);

    *reread = (Reread){engine, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return reread;
}

static void reread_destroy(void *service)
{
    Reread *reread = service;

    g_clear_pointer(&reread->places, g_array_unref);
    g_hash_table_unref(reread->corrections);
    g_free(reread);
}

static void correct(Reread *reread, Node *node)
{
    Corrections *corrections = g_hash_table_lookup(reread->corrections, node);
    int64_t now = g_get_monotonic_time();

    if (!corrections) {
        corrections = g_new0(Corrections, 1);
        g_hash_table_insert(reread->corrections, node, corrections);
    }
    if (corrections->touch != fabric_last_touch(reread->engine->fabric, node) ||
        now - corrections->first_at > CORRECTIONS_LAST)
        *corrections = (Corrections){.first_at = now};
    if (corrections->count++ < MOST_CORRECTIONS)
        fabric_touch_node(reread->engine->fabric, node);
    corrections->touch = fabric_last_touch(reread->engine->fabric, node);
}

static void on_read(void *data)
{
    Reread *reread = data;
    g_autoptr(GArray) places = g_steal_pointer(&reread->places);
    g_autoptr(GHashTable) corrected = g_hash_table_new(NULL, NULL);

    FOR_EACH_ELEMENT(const PortKey, place, places) {
        Node *node = fabric_node(reread->engine->fabric, place->guid);

        if (node && g_hash_table_add(corrected, node))
            correct(reread, node);
    }
    reread->done(reread->data);
}

void store_reread(Engine *engine, GArray *places, void (*done)(void *data), void *data)
{
    static const ServiceType type = {reread_create, NULL, reread_destroy};
    Reread *reread = engine_service(engine, &type);
    Survey *survey =
        survey_new(engine, PRIORITY_FOLLOW_UP, SURVEY_PEERS | SURVEY_NAMES, on_read, reread);

    *reread = (Reread){engine, reread->corrections, places, done, data};
    FOR_EACH_ELEMENT(const PortKey, place, places) {
        Node *node = fabric_node(engine->fabric, place->guid);

        if (!node || place->number > node->port_count)
            continue;

        Port *port = &node->ports[MAX(place->number, 0)];
        if (place->number < 0 || (!port->peer && !node_is_switch(node)))
            survey_add_neighbours(survey, node);
        else
            survey_add_port(survey, port);
    }
}
