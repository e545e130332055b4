#include "backend/jobs/traps/test_trap.h"

#include "backend/fabric/error.h"
#include "backend/fabric/port.h"
#include "backend/files/audit.h"
#include "backend/jobs/event_writer.h"
#include "backend/jobs/explore/survey.h"
#include "backend/jobs/store_writer.h"
#include "backend/jobs/traps/describe.h"
#include "backend/mad/attributes.h"

#include <infiniband/mad.h>

#define WAIT_TIMEOUTS 10 /* MAD timeouts, for the subscription and again for the Report */
#define LOOK_INTERVAL_MS 10

enum { TYPE_URGENT = 1, TYPE_SECURITY = 2, TYPE_INFO = 4 };

static const struct {
    const char *name;
    unsigned number, type;
} traps[TEST_TRAP_COUNT] = {
    {"node_desc_change", TRAP_LOCAL_CHANGE, TYPE_INFO},
    {"link_speed_enabled_change", TRAP_LOCAL_CHANGE, TYPE_INFO},
    {"local_link_integrity", TRAP_LINK_INTEGRITY, TYPE_URGENT},
    {"sys_image_guid_change", TRAP_SYSTEM_GUID, TYPE_INFO},
    {"mkey_lid", TRAP_BAD_M_KEY, TYPE_SECURITY},
    {"mkey_dr", TRAP_BAD_M_KEY, TYPE_SECURITY},
    {"pkey", TRAP_BAD_P_KEY, TYPE_SECURITY},
    {"qkey", TRAP_BAD_Q_KEY, TYPE_SECURITY},
};

const char *test_trap_name(TestTrap trap)
{
    return traps[trap].name;
}

static void put(uint8_t *details, unsigned offset, unsigned size, uint64_t number)
{
    for (; size--; number >>= 8)
        details[offset + size] = number & 0xff;
}

static void put_local_change(uint8_t *details, const Port *port, unsigned what)
{
    put(details, 5, 1, 1); /* something besides the capabilities */
    put(details, 6, 4, port->facts.capabilities);
    put(details, 10, 2, what);
    put(details, 12, 2, port->facts.capabilities2);
}

/* As if the port had asked itself, with the key 0. */
static void put_bad_m_key(uint8_t *details, const Port *port, bool directed)
{
    put(details, 4, 2, directed ? PERMISSIVE_LID : 0);
    put(details, 6, 1, IB_MAD_METHOD_GET);
    put(details, 8, 2, IB_ATTR_PORT_INFO);
    put(details, 10, 4, port->number);
    put(details, 23, 1, directed ? 0x80 : 0);
}

/* As if the port had sent to its own QP 1. */
static void put_bad_key(uint8_t *details, const Port *port, const LocalPort *local, uint32_t key)
{
    put(details, 4, 2, port->facts.lid);
    put(details, 6, 4, key);
    put(details, 10, 4, 1);
    put(details, 14, 4, 1);
    for (unsigned gid = 18; gid <= 34; gid += 16) {
        put(details, gid, 8, local->subnet_prefix);
        put(details, gid + 8, 8, local->guid);
    }
}

/* Fills in ATTRIBUTE_SIZE bytes. The SM believes them, so they hold the true values of `port`,
 * which is the local one, freshly read. */
static void test_notice_encode(uint8_t *data, TestTrap trap, const Port *port,
                               const LocalPort *local)
{
    uint8_t *details = data + NOTICE_DETAILS;

    memset(data, 0, ATTRIBUTE_SIZE);
    mad_set_field(data, 0, IB_NOTICE_IS_GENERIC_F, 1);
    mad_set_field(data, 0, IB_NOTICE_TYPE_F, traps[trap].type);
    mad_set_field(data, 0, IB_NOTICE_PRODUCER_F, port->node->type);
    mad_set_field(data, 0, IB_NOTICE_TRAP_NUMBER_F, traps[trap].number);
    mad_set_field(data, 0, IB_NOTICE_ISSUER_LID_F, port->facts.lid);
    put(details, 2, 2, port->facts.lid);
    if (trap == TEST_TRAP_DESCRIPTION || trap == TEST_TRAP_SPEED)
        put_local_change(details, port,
                         trap == TEST_TRAP_DESCRIPTION ? CHANGED_DESCRIPTION : CHANGED_SPEEDS);
    else if (trap == TEST_TRAP_INTEGRITY)
        put(details, 4, 1, port->number);
    else if (trap == TEST_TRAP_SYSTEM_GUID)
        put(details, 6, 8, port->node->facts.system_guid);
    else if (trap == TEST_TRAP_M_KEY_LID || trap == TEST_TRAP_M_KEY_DIRECTED)
        put_bad_m_key(details, port, trap == TEST_TRAP_M_KEY_DIRECTED);
    else
        put_bad_key(details, port, local,
                    trap == TEST_TRAP_P_KEY ? local->pkeys[0] : IB_DEFAULT_QP1_QKEY);
}

/* One test at a time, since their Reports could not be told apart. */
typedef struct {
    Engine *engine;
    TestTrapRequest *request; /* NULL between tests */
    int64_t deadline;         /* monotonic */
    int64_t sent_at;          /* Unix microseconds, as events have them; 0 before */
    int64_t reported_at;
    Transaction *transaction;
    bool not_sent;
} Tester;

static void on_event(const Event *event, void *data)
{
    Tester *tester = data;

    if (!tester->request || !tester->sent_at || tester->reported_at || event->source != SOURCE_TRAP)
        return;

    uint64_t own = tester->engine->fabric->origin->node->guid;
    if (event->trap == (int)traps[tester->request->trap].number && event->time >= tester->sent_at &&
        (event->node_guid == own || event->peer_guid == own))
        tester->reported_at = event->time;
}

static void *tester_create(Engine *engine)
{
    Tester *tester = g_new(Tester, 1);

    *tester = (Tester){engine};
    event_writer_listen(engine, on_event, tester);
    return tester;
}

static Event *test_event(const Tester *tester, Severity severity, EventKind kind, const char *text)
{
    Event *event = event_new(severity, SOURCE_ACTION, kind, "%s (by %s)", text, operator_name());

    event_set_node(event, tester->engine->fabric->origin->node);
    event->user = g_strdup(operator_name());
    return event;
}

G_GNUC_PRINTF(3, 4) static void finish(Tester *tester, bool passed, const char *format, ...)
{
    TestTrapRequest *request = tester->request;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *outcome = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    request->text = g_strdup_printf("trap %u (%s) %s", traps[request->trap].number,
                                    test_trap_name(request->trap), outcome);
    if (tester->sent_at) {
        Event *event = test_event(tester, passed ? SEVERITY_INFO : SEVERITY_ERROR,
                                  EVENT_TEST_TRAP_RESULT, request->text);
        engine_emit_audited(tester->engine, event);
    }
    if (!passed)
        request->request.error = g_error_new_literal(IBCONSOLE_ERROR, ERROR_REFUSED, request->text);
    if (tester->transaction)
        scheduler_cancel(tester->transaction);
    engine_finish(tester->engine, &request->request);
    *tester = (Tester){tester->engine};
}

static bool reports_arrive(const Tester *tester)
{
    TrapState state = tester->engine->fabric->status.traps;

    return state == TRAPS_LIVE || state == TRAPS_FOLLOWING;
}

static void start_waiting(Tester *tester)
{
    tester->deadline = g_get_monotonic_time() + (int64_t)tester->engine->settings->timeout_ms *
                                                    WAIT_TIMEOUTS * G_TIME_SPAN_MILLISECOND;
}

static void await_report(void *data)
{
    Tester *tester = data;
    bool is_forwarded = tester->request->trap != TEST_TRAP_INTEGRITY;

    event_writer_catch_up(tester->engine);
    if (tester->reported_at)
        finish(tester, true, "came back as a Report after %.1f ms",
               (double)(tester->reported_at - tester->sent_at) / 1000);
    else if (tester->not_sent)
        finish(tester, false, "was not sent: the kernel would not take it");
    else if (!is_forwarded && !tester->transaction &&
             tester->engine->fabric->status.traps != TRAPS_NO_SM)
        finish(tester, true, "was sent; no Report came, and OpenSM sends none for it");
    else if (!reports_arrive(tester) && !tester->transaction)
        finish(tester, false, "was sent, but no Report can arrive: %s",
               tester->engine->fabric->status.traps == TRAPS_UNAVAILABLE
                   ? "the SA refuses the subscription, or another program has this port's Reports"
                   : "the SA does not answer");
    else if (g_get_monotonic_time() > tester->deadline)
        finish(tester, false, "was sent, but no Report came: %s",
               local_port_is_limited_member(device_port(tester->engine->device))
                   ? "this port is a limited member of the default partition"
                   : "OpenSM drops a trap after ten in a row, until it has rested for 5 s");
    else
        engine_after(tester->engine, LOOK_INTERVAL_MS, await_report, tester);
}

/* Real adapters do not pass on the SM's TrapRepress, so this only reports a failure to send. */
static void repressed(const MadReply *reply, void *data)
{
    Tester *tester = data;

    tester->transaction = NULL;
    tester->not_sent = reply->outcome == MAD_NOT_SENT;
}

static Event *intent_event(const Tester *tester)
{
    g_autofree char *text =
        g_strdup_printf("send the SM a test trap, %s", test_trap_name(tester->request->trap));

    return test_event(tester, SEVERITY_INFO, EVENT_TEST_TRAP, text);
}

static void send_trap(GError *error, void *data)
{
    Tester *tester = data;
    Engine *engine = tester->engine;
    g_autoptr(Event) event = intent_event(tester);
    uint8_t notice[ATTRIBUTE_SIZE];

    if (error) {
        finish(tester, false, "was not sent, since it cannot be recorded: %s", error->message);
        g_error_free(error);
        return;
    }
    audit_log(event, engine_fabric_name(engine));
    test_notice_encode(notice, tester->request->trap, engine->fabric->origin,
                       device_port(engine->device));
    tester->sent_at = g_get_real_time();
    tester->transaction = scheduler_submit(engine->scheduler,
                                           &(MadRequest){.class = MAD_LID_ROUTED,
                                                         .method = IB_MAD_METHOD_TRAP,
                                                         .attribute = NOTICE,
                                                         .payload = notice,
                                                         .payload_size = sizeof notice},
                                           repressed, tester);
    start_waiting(tester);
    await_report(tester);
}

static void record_intent(void *data)
{
    Tester *tester = data;
    const Port *port = tester->engine->fabric->origin;

    if (port->facts.state <= STATE_DOWN || !port_lid(port))
        finish(tester, false, "was not sent: the local port has no LID");
    else
        engine_emit_durably(tester->engine, intent_event(tester), send_trap, tester);
}

static void await_subscription(void *data)
{
    Tester *tester = data;
    Engine *engine = tester->engine;

    if (engine->stopping)
        finish(tester, false, "was not sent: interrupted");
    else if (!engine->fabric->status.sm_lid)
        finish(tester, false, "was not sent: the local port knows of no SM");
    else if (reports_arrive(tester) || engine->fabric->status.traps == TRAPS_UNAVAILABLE ||
             g_get_monotonic_time() > tester->deadline)
        survey_add_origin(survey_new(engine, PRIORITY_OPERATOR, 0, record_intent, tester));
    else
        engine_after(engine, LOOK_INTERVAL_MS, await_subscription, tester);
}

static void start(Engine *engine, Request *request)
{
    static const ServiceType type = {.create = tester_create, .destroy = g_free};
    Tester *tester = engine_service(engine, &type);

    if (engine->settings->read_only || tester->request || !engine->fabric->origin) {
        g_set_error_literal(&request->error, IBCONSOLE_ERROR, ERROR_REFUSED,
                            engine->settings->read_only ? "this ibconsole is read-only"
                            : tester->request           ? "another test trap is under way"
                                                        : "the local port has not been read");
        engine_finish(engine, request);
        return;
    }
    tester->request = (TestTrapRequest *)request;
    engine_refresh_local_port(engine);
    start_waiting(tester);
    await_subscription(tester);
}

static void clear(Request *request)
{
    g_free(((TestTrapRequest *)request)->text);
}

Request *test_trap_request_new(TestTrap trap)
{
    TestTrapRequest *request = g_new(TestTrapRequest, 1);

    *request = (TestTrapRequest){{start, clear}, trap};
    return &request->request;
}
