#include "backend/jobs/change/bookkeeping.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/names.h"
#include "backend/files/audit.h"
#include "backend/jobs/change/shared_records.h"
#include "backend/jobs/store_writer.h"
#include "backend/store/state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

/* How late a running process may be with its revert before it counts as overdue. */
#define REVERT_GRACE (3 * G_TIME_SPAN_SECOND)

static bool may_take_effect(const PlanStep *step)
{
    return step->outcome != OUTCOME_UNCHANGED && step->outcome != OUTCOME_NOT_DONE;
}

static bool can_be_undone(const PlanStep *step)
{
    return may_take_effect(step) && (step->undo.link || edit_has_settings(&step->undo));
}

static PortRecord step_to_record(const Fabric *fabric, const PlanStep *step)
{
    return (PortRecord){.port = port_to_record(fabric_port(fabric, step->port)),
                        .peer = port_to_record(fabric_port(fabric, step->peer))};
}

static char *boot_id(void)
{
    char *id = NULL;

    g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
    return id ? g_strchomp(id) : g_strdup("");
}

ChangeRecord *change_to_record(const Fabric *fabric, const Change *change)
{
    ChangeRecord *record = change_record_new();
    g_autofree char *boot = boot_id();

    record->time = change->time;
    record->action = change->plan->action;
    record->until = change->until;
    record->pid = getpid();
    record->deadline = change->deadline;
    g_strlcpy(record->boot, boot, sizeof record->boot);
    g_strlcpy(record->user, operator_name(), sizeof record->user);
    FOR_EACH_STEP(change->plan, step) {
        PortRecord port = step_to_record(fabric, step);

        port.undo = step->undo;
        if (step->edit.link == LINK_ENABLE)
            port.disabling = step->disabling;
        port.disabling.until = 0;
        if (can_be_undone(step))
            g_array_append_val(record->ports, port);
    }
    return record;
}

ChangeRecord *records_find_change(const PortRecords *records, int64_t time)
{
    FOR_EACH(ChangeRecord, change, records->changes)
        if (change->time == time)
            return change;
    return NULL;
}

ChangeRecord *records_last_change(const PortRecords *records, const char *user)
{
    for (unsigned i = records->changes->len; i-- > 0;)
        if (!strcmp(((ChangeRecord *)records->changes->pdata[i])->user, user))
            return records->changes->pdata[i];
    return NULL;
}

const PortRecord *change_record_at(const ChangeRecord *change, const Fabric *fabric, PortId port)
{
    FOR_EACH_ELEMENT(PortRecord, record, change->ports)
        if (port && port_id(recorded_port(fabric, &record->port)) == port)
            return record;
    return NULL;
}

bool step_gives_reason(const Change *change, const PlanStep *step)
{
    return change->plan->action == ACTION_DISABLE && step->outcome == OUTCOME_UNCHANGED &&
           *change->reason;
}

static void remove_disable_record(const Fabric *fabric, PortRecords *records, PortId port,
                                  int64_t only_of)
{
    for (unsigned i = records->disabled->len; i-- > 0;) {
        const PortRecord *record = &g_array_index(records->disabled, PortRecord, i);

        if ((!only_of || (record->disabling.time == only_of && !record->confirmed)) &&
            port_id(recorded_port(fabric, &record->port)) == port)
            g_array_remove_index(records->disabled, i);
    }
}

/* When an earlier timed disable of this port, from before the change being reverted, will end; or
 * 0. */
static int64_t earlier_deadline(const Fabric *fabric, const PortRecords *records,
                                const PlanStep *step)
{
    int64_t until = 0;

    for (unsigned i = 0; step->reverts && i < records->changes->len; i++) {
        const ChangeRecord *change = records->changes->pdata[i];
        const PortRecord *record = change_record_at(change, fabric, step->port);

        if (change->time == step->reverts)
            break;
        if (record && record->undo.link == LINK_ENABLE)
            until = change->until;
    }
    return until;
}

/* Undoing an enable brings back the record that it ended. */
static DisableRecord disable_record_for(const Fabric *fabric, const PortRecords *records,
                                        const Change *change, const PlanStep *step)
{
    const DisableRecord *former =
        g_hash_table_lookup(fabric->disable_records, GUINT_TO_POINTER(step->port));
    bool keeps_reason = step->takes_over && former && !*change->reason;
    DisableRecord disabling = step->disabling;

    if (!disabling.time) {
        disabling.time = change->time;
        g_strlcpy(disabling.user, operator_name(), sizeof disabling.user);
        g_strlcpy(disabling.reason, keeps_reason ? former->reason : change->reason,
                  sizeof disabling.reason);
    }
    disabling.until = may_take_effect(step) && change->until
                          ? change->until
                          : earlier_deadline(fabric, records, step);
    return disabling;
}

static void forget_return(const Fabric *fabric, PortRecords *records, PortId port)
{
    for (unsigned i = records->returned->len; i-- > 0;) {
        const PortRecord *record = &g_array_index(records->returned, PortRecord, i);

        if (port_id(recorded_port(fabric, &record->port)) == port ||
            port_id(recorded_port(fabric, &record->peer)) == port)
            g_array_remove_index(records->returned, i);
    }
}

static void update_disable_record(const Fabric *fabric, PortRecords *records, const Change *change,
                                  const PlanStep *step)
{
    if (step->edit.link == LINK_ENABLE &&
        (step->outcome == OUTCOME_DONE || step->outcome == OUTCOME_UNCHANGED))
        remove_disable_record(fabric, records, step->port, 0);
    if (step->edit.link != LINK_DISABLE)
        return;
    if (step->outcome == OUTCOME_DONE)
        forget_return(fabric, records, step->port);

    PortRecord record = step_to_record(fabric, step);
    bool stays_disabled =
        step_gives_reason(change, step) ||
        (step->outcome == OUTCOME_UNCHANGED && step->reverts && step->disabling.time);
    bool is_on_record = may_take_effect(step) || stays_disabled;

    record.disabling = disable_record_for(fabric, records, change, step);
    record.confirmed = step->outcome == OUTCOME_DONE || stays_disabled;
    remove_disable_record(fabric, records, step->port, is_on_record ? 0 : record.disabling.time);
    if (is_on_record)
        g_array_append_val(records->disabled, record);
}

/* Takes out of an older change's undo what `step` has set anew; true if nothing is left of it. */
static bool supersede_edit(PortEdit *older, PlanStep *step, bool inherit)
{
    if (edit_switches(older) || edit_switches(&step->edit))
        return edit_switches(older) && edit_switches(&step->edit);
    if (!edit_has_settings(older))
        return step->edit.link == LINK_RETRAIN;
    if (older->widths && step->edit.widths) {
        step->undo.widths = inherit ? older->widths : step->undo.widths;
        older->widths = 0;
    }
    if (older->speeds && step->edit.speeds) {
        step->undo.speeds = inherit ? older->speeds : step->undo.speeds;
        older->speeds = 0;
    }
    if (older->fdr10 && step->edit.fdr10) {
        step->undo.fdr10 = inherit ? older->fdr10 : step->undo.fdr10;
        older->fdr10 = 0;
    }
    return !edit_has_settings(older);
}

/* True if the step overrides something that the older change would have reverted. */
static bool supersede_in(const Fabric *fabric, ChangeRecord *older, PlanStep *step)
{
    bool any = false;

    for (unsigned i = older->ports->len; i-- > 0;) {
        PortRecord *record = &g_array_index(older->ports, PortRecord, i);
        PortId id = port_id(recorded_port(fabric, &record->port));
        bool same = id == step->port || (edit_switches(&step->edit) && id == step->named);

        if (!same || !supersede_edit(&record->undo, step, older->until))
            continue;
        if (step->takes_over && step->edit.link == LINK_ENABLE && !step->disabling.time)
            step->disabling = record->disabling;
        g_array_remove_index(older->ports, i);
        any = true;
    }
    return any;
}

/* Neither an undo nor a timer may revert what somebody has set since. A newer change of a timed
 * setting inherits the value from before it. Timed disables and enables are stacked instead: older
 * timers keep running, and a revert ends only its own change and later ones. */
static void supersede(const Fabric *fabric, PortRecords *records, const Change *change,
                      PlanStep *step)
{
    bool switches = edit_switches(&step->edit);
    bool spares_timers = switches && change->until && !step->takes_over;

    for (unsigned i = records->changes->len; i-- > 0;) {
        ChangeRecord *older = records->changes->pdata[i];

        if ((spares_timers && older->until) || !supersede_in(fabric, older, step))
            continue;
        spares_timers |= switches && (change->until || older->time == step->reverts);
        if (!older->ports->len)
            g_ptr_array_remove_index(records->changes, i);
    }
}

/* Of a user's earlier changes, only timed ones are still needed. */
static void forget_earlier_changes(PortRecords *records)
{
    for (unsigned i = records->changes->len; i-- > 0;) {
        const ChangeRecord *change = records->changes->pdata[i];

        if (!change->until && !strcmp(change->user, operator_name()))
            g_ptr_array_remove_index(records->changes, i);
    }
}

static void set_deadline(Change *change)
{
    change->until = 0;
    change->deadline = change->duration ? g_get_monotonic_time() + change->duration : 0;
    FOR_EACH_STEP(change->plan, step)
        if (change->duration && can_be_undone(step))
            change->until = g_get_real_time() + change->duration;
}

void bookkeeping_begin(Engine *engine, Change *change, Finished *then, void *data)
{
    PortRecords *records = shared_records_read(engine, NULL);

    set_deadline(change);
    FOR_EACH_STEP(change->plan, step)
        update_disable_record(engine->fabric, records, change, step);
    if (!action_reverts(change->plan->action))
        g_ptr_array_add(records->changes, change_to_record(engine->fabric, change));
    shared_records_save(engine, then, data);
}

char *enabled_mark_path(Engine *engine, const Port *port, const DisableRecord *record)
{
    return g_strdup_printf("%s/enabled-%" PRIx64 "-%u-%" PRId64, engine_state_dir(engine, NULL),
                           port->node->guid, port->number, record->time);
}

void mark_enabled_ports(Engine *engine, const Plan *plan)
{
    FOR_EACH_STEP(plan, step) {
        if (step->edit.link != LINK_ENABLE || step->outcome != OUTCOME_DONE ||
            !step->disabling.time)
            continue;

        g_autofree char *path =
            enabled_mark_path(engine, fabric_port(engine->fabric, step->port), &step->disabling);
        int fd = state_open(path, O_WRONLY | O_CREAT, NULL);
        if (fd >= 0)
            close(fd);
    }
}

void bookkeeping_end(Engine *engine, Change *change, Finished *then, void *data)
{
    GError *error = NULL;
    PortRecords *records = shared_records_read(engine, &error);
    bool reverts = action_reverts(change->plan->action), took_effect = false;

    set_deadline(change);
    if (!records)
        return then(error, data);

    ChangeRecord *provisional = records_find_change(records, change->time);
    if (provisional)
        g_ptr_array_remove(records->changes, provisional);
    FOR_EACH_STEP(change->plan, step) {
        update_disable_record(engine->fabric, records, change, step);
        took_effect |= may_take_effect(step);
        /* A revert that may have failed can be tried again. */
        if (reverts ? step->outcome <= OUTCOME_DONE : may_take_effect(step))
            supersede(engine->fabric, records, change, step);
    }
    if (took_effect && !reverts) {
        forget_earlier_changes(records);
        g_ptr_array_add(records->changes, change_to_record(engine->fabric, change));
    }
    shared_records_save(engine, then, data);
}

/* The wall clock can be stepped, so it is used only for a change from another boot or machine. */
static bool is_late(const ChangeRecord *change)
{
    g_autofree char *boot = boot_id();

    if (*boot && !strcmp(boot, change->boot))
        return g_get_monotonic_time() - REVERT_GRACE > change->deadline;
    return g_get_real_time() - REVERT_GRACE > change->until;
}

bool change_is_overdue(const ChangeRecord *change)
{
    return change->until &&
           (is_late(change) || change->pid <= 0 || (kill(change->pid, 0) != 0 && errno == ESRCH));
}

void change_describe(const Fabric *fabric, const ChangeRecord *change, GString *text)
{
    g_string_append(text, action_name(change->action));
    if (change->ports->len) {
        const PortRecord *first = &g_array_index(change->ports, PortRecord, 0);
        const Port *port = recorded_port(fabric, &first->port);
        const Port *peer = recorded_port(fabric, &first->peer);

        g_string_append_printf(text, " of %s",
                               port ? port_label(port).text : first->port.description);
        if (peer)
            g_string_append_printf(text, " to %s", port_label(peer).text);
    }
    if (change->ports->len > 1)
        g_string_append_printf(text, " and %u more", change->ports->len - 1);

    g_autofree char *until = moment_text(change->until);
    if (change->until)
        g_string_append_printf(text, " by %s, due back at %s\n", change->user, until);
    else
        g_string_append_printf(text, " by %s; it will not be reverted\n", change->user);
}

void event_set_change(Event *event, const Fabric *fabric, const ChangeRecord *change)
{
    const Port *port =
        change->ports->len
            ? recorded_port(fabric, &g_array_index(change->ports, PortRecord, 0).port)
            : NULL;

    if (port)
        event_set_port(event, port);
}
