/* The messages on the lab's socket. Shared with the preloaded library, so without GLib. */
#pragma once

#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/un.h>

/* Names the folder that stands for a machine's /sys and /dev. Its parent holds the socket. */
#define HOST_VARIABLE "IBCONSOLE_LAB"
#define SOCKET_NAME "socket"

#define UMAD_HEADER sizeof(struct ib_user_mad_hdr)
#define UMAD_PACKET (UMAD_HEADER + 256)
#define MAX_AGENTS 32

typedef enum {
    MESSAGE_OPEN,   /* a device's path; answered by an Opened */
    MESSAGE_ACTION, /* words, each ending in NUL; answered by one of the next two */
    MESSAGE_DONE,
    MESSAGE_FAILED,
    MESSAGE_PACKET, /* what is written to or read from a umad device */

    /* These bring a socket for the answer, since packets may be queued on the main one. The answer
     * is an int: the result, or a negative errno. */
    MESSAGE_REGISTER,   /* struct ib_user_mad_reg_req */
    MESSAGE_UNREGISTER, /* the agent's number */
    MESSAGE_CHECK_TID,  /* the start of a packet that may repeat a pending TID */
} MessageKind;

typedef struct {
    int error;
    uint8_t port; /* 0 on a switch */
} Opened;

/* A message longer than `data` comes whole in an attached memory file. */
typedef struct {
    uint32_t kind;
    uint32_t size;
    uint8_t data[UMAD_PACKET];
} Message;

/* A socket that listens in, or is connected to, the lab's folder; -1 with errno set. */
int channel_listen(const char *folder);
int channel_connect(const char *folder);

/* `attachment` is a descriptor or -1. The flags are those of send() and recv(). */
bool channel_send(int socket, MessageKind kind, const void *data, size_t size, int attachment,
                  int flags);

/* False with errno set, to EPIPE at the end. `attachment` is NULL when peeking. */
bool channel_receive(int socket, Message *message, int *attachment, int flags);

/* Copies all `size` bytes of a received message, and closes its attachment. */
bool channel_unpack(const Message *message, int attachment, void *buffer);
