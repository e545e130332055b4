#include "tui/tables/ports.h"

const Column port_hold_columns[] = {{0}};

const char *port_hold_note(const Fabric *fabric, const Port *port)
{
    return NULL;
}
