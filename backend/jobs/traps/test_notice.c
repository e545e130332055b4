#include "backend/jobs/traps/test_notice.h"

#include "backend/jobs/traps/describe.h"
#include "backend/mad/attributes.h"

#include <infiniband/mad.h>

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

unsigned test_trap_number(TestTrap trap)
{
    return traps[trap].number;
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

void test_notice_encode(uint8_t *data, TestTrap trap, const Port *port, const LocalPort *local)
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
