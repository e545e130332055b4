/* No kernel makes a 20-byte link address without hardware, so these messages stand in for its. */
#include "backend/ipoib/neighbour.h"
#include "backend/ipoib/netlink.h"
#include "backend/sysfs/local_port.h"

#include <arpa/inet.h>
#include <linux/if_arp.h>

#define GUID 0x0002c90300a1b2c3

static const uint8_t hardware[20] = {0x80, 0, 0x02, 0x08, 0xfe, 0x80, 0, 0,    0,    0,
                                     0,    0, 0,    0x02, 0xc9, 0x03, 0, 0xa1, 0xb2, 0xc3};

static NlCache *cache_new(const char *kind)
{
    NlCache *cache = NULL;
    g_assert_cmpint(nl_cache_alloc_name(kind, &cache), ==, 0);
    return cache;
}

static NlMessage *message_new(int type, void *header, size_t size)
{
    NlMessage *message = nlmsg_alloc_simple(type, 0);
    nlmsg_set_proto(message, NETLINK_ROUTE);
    nlmsg_append(message, header, size, NLMSG_ALIGNTO);
    return message;
}

static void add_link(NlCache *links, int index, const char *name, int type, int parent, int pkey)
{
    struct ifinfomsg header = {.ifi_type = type, .ifi_index = index, .ifi_flags = IFF_RUNNING};
    uint8_t broadcast[20] = {0, 0xff, 0xff, 0xff, 0xff, 0x12, 0x40, 0x1b, pkey >> 8, pkey & 0xff};
    int size = type == ARPHRD_INFINIBAND ? 20 : 6;
    g_autoptr(NlMessage) message = message_new(RTM_NEWLINK, &header, sizeof header);
    nla_put_string(message, IFLA_IFNAME, name);
    nla_put(message, IFLA_ADDRESS, size, hardware);
    nla_put(message, IFLA_BROADCAST, size, broadcast);
    nla_put_u32(message, IFLA_LINK, parent);
    g_assert_cmpint(nl_cache_parse_and_add(links, message), ==, 0);
}

static void add_address(NlCache *addresses, int index, int family, const char *text, int prefix)
{
    struct ifaddrmsg header = {.ifa_family = family, .ifa_prefixlen = prefix, .ifa_index = index};
    uint8_t bytes[16];
    inet_pton(family, text, bytes);
    g_autoptr(NlMessage) message = message_new(RTM_NEWADDR, &header, sizeof header);
    nla_put(message, family == AF_INET ? IFA_LOCAL : IFA_ADDRESS, family == AF_INET ? 4 : 16,
            bytes);
    g_assert_cmpint(nl_cache_parse_and_add(addresses, message), ==, 0);
}

static void test_interfaces_join_their_ports(void)
{
    g_autoptr(NlCache) links = cache_new("route/link");
    add_link(links, 2, "ib0", ARPHRD_ETHER, 2, 0);
    add_link(links, 3, "fast0", ARPHRD_INFINIBAND, 3, 0xffff);
    add_link(links, 4, "fast0.8001", ARPHRD_INFINIBAND, 3, 0x8001);
    g_autoptr(NlCache) addresses = cache_new("route/addr");
    add_address(addresses, 2, AF_INET, "192.0.2.1", 24);
    add_address(addresses, 3, AF_INET, "198.51.100.1", 24);
    add_address(addresses, 3, AF_INET, "203.0.113.1", 25);
    add_address(addresses, 4, AF_INET6, "2001:db8::1", 64);
    LocalPort all[] = {{.adapter = "mlx5_10", .number = 1, .guid = GUID, .node_guid = 7},
                       {.adapter = "mlx5_2", .number = 1, .guid = GUID + 1}};
    g_autoptr(GArray) ports = g_array_new(false, false, sizeof(LocalPort));
    g_array_append_vals(ports, all, 2);

    g_autoptr(GPtrArray) rows = interfaces_join(ports, links, addresses);

    g_assert_cmpuint(rows->len, ==, 3);
    const Interface *bare = rows->pdata[0], *parent = rows->pdata[1], *child = rows->pdata[2];
    g_assert_cmpstr(bare->adapter, ==, "mlx5_2");
    g_assert_cmpstr(bare->name, ==, "");
    g_assert_cmpstr(parent->adapter, ==, "mlx5_10");
    g_assert_cmpuint(parent->node_guid, ==, 7);
    g_assert_cmpstr(parent->parent, ==, "");
    g_assert_cmpstr(parent->ipv4->str, ==, "198.51.100.1/24 203.0.113.1/25");
    g_assert_null(parent->ipv6);
    g_assert_cmphex(child->port_guid, ==, GUID);
    g_assert_cmpstr(child->parent, ==, "fast0");
    g_assert_cmphex(child->pkey, ==, 0x8001);
    g_assert_cmpstr(child->ipv6->str, ==, "2001:db8::1/64");
}

static void add_neighbour(NlCache *cache, int index, NlAddress *address, int state, int size)
{
    struct ndmsg header = {.ndm_family = AF_INET, .ndm_ifindex = index, .ndm_state = state};
    g_autoptr(NlMessage) message = message_new(RTM_NEWNEIGH, &header, sizeof header);
    nla_put_addr(message, NDA_DST, address);
    nla_put(message, NDA_LLADDR, size, hardware);
    g_assert_cmpint(nl_cache_parse_and_add(cache, message), ==, 0);
}

static void test_neighbour_gives_its_gid(void)
{
    g_autoptr(NlAddress) address = nl_addr_build(AF_INET, (uint8_t[]){192, 0, 2, 7}, 4);
    g_autoptr(NlCache) cache = cache_new("route/neigh");
    add_neighbour(cache, 2, address, NUD_STALE, 6);
    add_neighbour(cache, 3, address, NUD_REACHABLE, 20);
    HardwareAddress found;

    g_assert_cmpint(neighbour_entry(cache, 3, address, &found), ==, NUD_REACHABLE);
    g_assert_cmphex(hardware_address_guid(&found), ==, GUID);
    g_assert_cmpstr(hardware_address_gid(&found).text, ==, "fe80::2:c903:a1:b2c3");
    g_assert_cmpstr(hardware_address_text(&found).text, ==,
                    "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:a1:b2:c3");

    g_assert_cmpint(neighbour_entry(cache, 2, address, &found), ==, NUD_STALE);
    g_assert_false(found.known);
    g_assert_cmpint(neighbour_entry(cache, 4, address, &found), ==, NUD_NONE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ipoib/interfaces-join-their-ports", test_interfaces_join_their_ports);
    g_test_add_func("/ipoib/neighbour-gives-its-gid", test_neighbour_gives_its_gid);
    return g_test_run();
}
