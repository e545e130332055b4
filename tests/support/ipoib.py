"""A network namespace for the IPoIB tests.

fast0 is of type InfiniBand, but without hardware has no link address. ib0 is Ethernet, so that the
kernel does ARP on it; run inside the namespace, this program answers for the hosts it is given.
"""
import fcntl
import os
import select
import socket
import struct
import subprocess
import sys

TUNSETIFF, TUNSETLINK, TAP_WITHOUT_HEADER, ARPHRD_INFINIBAND = 0x400454CA, 0x400454CD, 0x1002, 32

SET_UP = """
link set lo up
link set ib0 address {own} up
address add 10.1.0.1/24 dev ib0
address add fd00::1/64 dev ib0 nodad
ntable change name arp_cache dev ib0 retrans 100
link set fast0 up
address add 10.3.0.1/24 dev fast0
address add fd03::1/64 dev fast0 nodad
ntable change name arp_cache dev fast0 retrans 100
route add 10.2.0.0/16 via 10.3.0.254
link set eth0 up
address add 10.9.0.1/24 dev eth0
"""


def link_address(port_guid):
    """What wide_addresses.c turns back into this GUID."""
    return "02:" + port_guid.to_bytes(8, "big")[3:].hex(":")


def open_tap(name):
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH", name.encode(), TAP_WITHOUT_HEADER))
    return tap


def serve(own, *hosts):
    """`hosts` are like 10.1.0.2=LINK_ADDRESS. It ends when its standard input does."""
    owners = {socket.inet_aton(ip): bytes.fromhex(address.replace(":", ""))
              for ip, address in (host.split("=") for host in hosts)}
    wire = open_tap("ib0")
    open_tap("eth0")
    fcntl.ioctl(open_tap("fast0"), TUNSETLINK, ARPHRD_INFINIBAND)
    subprocess.run(["ip", "-batch", "-"], input=SET_UP.format(own=own), text=True, check=True)
    print("ready", flush=True)
    while sys.stdin not in select.select([wire, sys.stdin], [], [])[0]:
        frame = os.read(wire, 2048)
        asker, wanted = frame[22:32], frame[38:42]
        owner = owners.get(wanted)
        if frame[12:14] == b"\x08\x06" and owner and frame[:6] in (owner, b"\xff" * 6):
            os.write(wire, asker[:6] + owner + frame[12:20] + b"\0\2" + owner + wanted + asker)


if __name__ == "__main__":
    serve(*sys.argv[1:])
