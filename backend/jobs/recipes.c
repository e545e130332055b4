#include "backend/jobs/recipes.h"

#include "backend/fabric/port.h"
#include "backend/jobs/counters.h"
#include "backend/jobs/survey_requests.h"

#include <infiniband/mad.h>

static bool port_is_of_switch(const Port *port)
{
    return node_is_switch(port->node);
}

static bool port0_is_unknown(const Port *port)
{
    return port_is_of_switch(port) && !port->number && !port->node->facts.port0;
}

/* An adapter's port cannot be asked while its link is down. */
static bool port_may_have_cable(const Port *port)
{
    return port->number && !link_leads_to_sharp(port) &&
           (port_is_of_switch(port) || port_is_up(port));
}

static bool port_has_physical_link(const Port *port)
{
    return port_may_have_cable(port) && port_is_up(port);
}

static bool port_is_down_on_switch(const Port *port)
{
    return port_may_have_cable(port) && port_is_down(port);
}

static Request *totals_request_new(GArray *ports)
{
    return counters_request_new(ports, false, 0);
}

static Request *rates_request_new(GArray *ports)
{
    return counters_request_new(ports, false, DEFAULT_INTERVAL_MS);
}

#define RECORD(is_of_node, number, DATA, Type, name, ...)   \
    static bool decode_##name(Answer *answer, void *record) \
    {                                                       \
        return name##_decode(answer, record);               \
    }
#include "backend/fabric/data.def"

const Recipe recipes[DATA_COUNT] = {
#define DATA(name, ...) [DATA_##name] = {__VA_ARGS__},
#define RECORD(is_of_node, number, NAME, Type, name, fields, ...) \
    [DATA_##NAME] = {__VA_ARGS__, .decode = decode_##name},
#include "backend/fabric/data.def"
};

DataSet physical_data(void)
{
    DataSet all = 0;

    for (Data data = 0; data < DATA_COUNT; data++)
        all |= recipes[data].get.via >= VIA_VENDOR_CLASS ? DATA_BIT(data) : 0;
    return all;
}
