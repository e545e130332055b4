/* What stands out about a port, in a few words, the most urgent first. */
#include "backend/fabric/port.h"
#include "backend/subnet/health.h"
#include "backend/tables/ports.h"

#include <time.h>

/* The remark is `words` followed by `more`. */
static void remark(Cell *cell, Tone tone, const char *words, const char *more)
{

    if (cell->known)
        g_strlcat(cell->buffer, "; ", sizeof cell->buffer);
    else
        cell->buffer[0] = '\0';
    g_strlcat(cell->buffer, words, sizeof cell->buffer);
    if (g_strlcat(cell->buffer, more, sizeof cell->buffer) >= sizeof cell->buffer - 1)
        text_drop_half_character(cell->buffer);
    cell_text(cell, cell->buffer);
    cell->tone = MAX(cell->tone, tone);
}

static void note_link(Cell *cell, const Port *port)
{
    const char *width = width_name(port_could_be_width(port));
    const char *speed = speed_name(port_could_be_speed(port));

    if (width || speed)
        remark(cell, TONE_WARNING, "could be ", width ? width : speed);
    if (width && speed) {
        g_strlcat(cell->buffer, " ", sizeof cell->buffer);
        g_strlcat(cell->buffer, speed, sizeof cell->buffer);
    }
    if (port->facts.speed_uncertain)
        remark(cell, TONE_DIM, "QDR or FDR10", "");
}

static void note_missing_link(Cell *cell, const Port *port, bool is_on_record, Subnet *subnet)
{
    const Problems *problems = subnet->settings->expect ? health_problems(subnet) : NULL;
    const char *expected = problems ? problems_expected_peer(problems, port) : NULL;

    if (port->former_peer)
        remark(cell, is_on_record || !node_is_present(port->node) ? TONE_DIM : TONE_WARNING,
               port->facts.obstacle == OBSTACLE_DUPLICATE ? "claims to be " : "was ",
               node_label(port->former_peer->node).text);
    if (expected)
        remark(cell, TONE_WARNING, "should be ", expected);
}

void port_note(Cell *cell, const Port *port, Subnet *subnet)
{
    const char *disabling = port_disabled_note(subnet->fabric, port);

    cell->known = false;
    cell->tone = TONE_PLAIN;
    if (!node_is_present(port->node))
        remark(cell, TONE_DIM, "gone", "");
    if (port->facts.obstacle)
        remark(cell, TONE_ERROR, obstacle_text(port->facts.obstacle), "");
    if (port->facts.flaps && port_is_flapping(port, subnet_now_in_seconds(subnet))) {
        char falls[sizeof " (255 falls)"];

        g_snprintf(falls, sizeof falls, " (%u falls)", port->facts.flaps);
        remark(cell, TONE_ERROR, "flapping", falls);
    }
    if (port->peer)
        note_link(cell, port);
    else
        note_missing_link(cell, port, disabling != NULL, subnet);
    if (disabling)
        remark(cell, TONE_WARNING, disabling, "");
}
