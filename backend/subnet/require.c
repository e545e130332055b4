#include "backend/subnet/require.h"

#include "backend/fabric/find.h"
#include "backend/jobs/fetch.h"
#include "backend/jobs/recipes.h"

bool subnet_require(Subnet *subnet, DataSet data, GArray *ports, RequestDone *done, void *owner)
{
    g_autoptr(GArray) scope = ports;

    if (!data || (scope && !scope->len) || !subnet_can_send(subnet))
        return false;
    subnet_submit(subnet, fetch_request_new(data, g_steal_pointer(&scope)), done, owner);
    return true;
}

void subnet_focus_records(Subnet *subnet, DataSet data, const GArray *ports, PortId detailed)
{
    subnet_submit(subnet, focus_records_request_new(data, port_ids_copy(ports), detailed), NULL,
                  NULL);
}

DataSet subnet_data_turned_off(const Subnet *subnet, DataSet data)
{
    return subnet_can_send(subnet) && !subnet->settings->physical_layer ? data & physical_data()
                                                                        : 0;
}
