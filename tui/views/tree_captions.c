#include "tui/views/tree.h"

#include "backend/fabric/find.h"
#include "backend/fabric/port.h"
#include "backend/subnet/health.h"
#include "backend/tables/ports.h"
#include "tui/views/types.h"

bool port_is_unused(Subnet *subnet, const Port *port)
{
    const PortFacts *facts = &port->facts;
    bool idle = subnet_knows(subnet, DATA_STATES)
                    ? facts->state == STATE_DOWN && facts->phys == PHYS_POLLING
                    : !port_is_up(port) && facts->phys != PHYS_DISABLED;

    if (!idle || port_last_peer(port) || facts->changed_at || !node_is_switch(port->node))
        return false;
    Cell note = {0};
    port_note(&note, port, subnet);
    return !(note.known && *note.text) && !port_problem(subnet, port);
}

static void note_problems(Caption *caption, unsigned count, const char *words, Severity worst)
{
    if (count) {
        cell_printf(&caption->note, "%u %s", count, words);
        caption->note.tone = tone_of_trouble(worst);
    }
}

static void caption_gone_node(const Node *node, Caption *caption)
{
    g_autoptr(GDateTime) seen = g_date_time_new_from_unix_local(node->facts.read_at);
    g_autofree char *when = g_date_time_format(seen, "; last seen %F %R");

    g_snprintf(caption->text, sizeof caption->text, "gone%s", node->facts.read_at ? when : "");
    caption->style = STYLE_DIM;
}

static void caption_node(Subnet *subnet, const Node *node, Caption *caption)
{
    const Port *origin = subnet->fabric->origin;
    unsigned up = 0, known = 0, lid = 0;
    bool has_sm = node->ports[0].facts.capabilities & CAPABILITY_IS_SM;
    char lid_text[16] = "no lid";
    Tally own = {0};

    caption->name = node_label(node);
    caption->style = STYLE_NODE;
    tally_add(&own, node, subnet);
    note_problems(caption, own.problems, own.problems == 1 ? "problem" : "problems", own.worst);
    if (!node_is_present(node)) {
        caption_gone_node(node, caption);
        return;
    }
    FOR_EACH_PORT(node, port) {
        known += port_is_known(port);
        up += port_is_up(port);
        lid = lid ?: port_lid(port);
        has_sm |= port->facts.capabilities & CAPABILITY_IS_SM;
    }
    if (lid)
        g_snprintf(lid_text, sizeof lid_text, "lid %u", lid);
    bool local = node == local_switch(subnet->fabric) || (origin && node == origin->node);
    g_snprintf(caption->text, sizeof caption->text, "%-9s %2u of %u up%s%s", lid_text, up, known,
               local ? "  local" : "", has_sm ? "  SM" : "");
}

static void caption_tally(const Tally *tally, const char *noun, Caption *caption)
{
    g_strlcpy(caption->name.text, tally->name, sizeof caption->name.text);
    caption->style = STYLE_TITLE;
    g_snprintf(caption->text, sizeof caption->text, tally->gone ? "%u%s, and %u gone" : "%u%s",
               tally->nodes - tally->gone, noun, tally->gone);
    note_problems(caption, tally->troubled, "with problems", tally->worst);
}

static void caption_chassis(Subnet *subnet, const Node *first, Caption *caption)
{
    Tally tally = {first->system_name};
    const Node *board = first;

    do {
        if (node_is_switch(board) && board->facts.presence != NODE_DISMISSED)
            tally_add(&tally, board, subnet);
        board = board->sibling;
    } while (board && board != first);
    caption_tally(&tally, " switches in a director", caption);
}

void tally_add(Tally *tally, const Node *node, Subnet *subnet)
{
    const Problems *problems = health_problems(subnet);
    unsigned count = problems ? problems_count_at(problems, node) : 0;

    tally->nodes++;
    tally->gone += !node_is_present(node);
    tally->troubled += count > 0;
    tally->problems += count;
    if (count)
        tally->worst = MAX(tally->worst, problems_severity_at(problems, node));
}

void tree_caption(View *view, const Row *row, Caption *caption)
{
    if (row->kind == TREE_NODE) {
        caption_node(view->subnet, row->item, caption);
    } else if (row->kind == TREE_GROUP) {
        caption_tally(row->item, "", caption);
    } else if (row->kind == TREE_CHASSIS) {
        caption_chassis(view->subnet, row->item, caption);
    } else {
        g_snprintf(caption->name.text, sizeof caption->name.text, "%2u-%u",
                   (unsigned)(uint8_t)row->key, ((const Port *)row->item)->number);
        g_strlcpy(caption->text, "unused", sizeof caption->text);
        caption->style = STYLE_DIM;
    }
}
