/* Preloaded by test_ipoib.py. Without hardware, an interface of type InfiniBand has no link address
 * and so no ARP. This passes the Ethernet interface ib0 off as one, and makes IPoIB's 20 bytes of
 * its 6: the GUID is 02:00:00 and then the last five. */
#include <dlfcn.h>
#include <net/if_arp.h>
#include <netlink/route/link.h>
#include <netlink/route/neighbour.h>
#include <string.h>

static struct nl_addr *widen(const char *function, void *object)
{
    struct nl_addr *(*original)(void *) = dlsym(RTLD_NEXT, function);
    struct nl_addr *address = original(object);
    if (!address || nl_addr_get_len(address) != 6)
        return address;
    unsigned char bytes[20] = {0, 0, 0, 0x48, 0xfe, 0x80, [12] = 0x02};
    memcpy(bytes + 15, (char *)nl_addr_get_binary_addr(address) + 1, 5);

    static struct nl_addr *wide;
    nl_addr_put(wide);
    return wide = nl_addr_build(AF_UNSPEC, bytes, sizeof bytes);
}

struct nl_addr *rtnl_link_get_addr(struct rtnl_link *link)
{
    return widen(__func__, link);
}

struct nl_addr *rtnl_neigh_get_lladdr(struct rtnl_neigh *neighbour)
{
    return widen(__func__, neighbour);
}

unsigned rtnl_link_get_arptype(struct rtnl_link *link)
{
    unsigned (*original)(struct rtnl_link *) = dlsym(RTLD_NEXT, __func__);
    return strcmp(rtnl_link_get_name(link), "ib0") ? original(link) : ARPHRD_INFINIBAND;
}
