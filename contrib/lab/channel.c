#include "contrib/lab/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} Control;

static void close_quietly(int fd)
{
    int error = errno;
    if (fd >= 0)
        close(fd);
    errno = error;
}

static int open_socket(const char *folder, bool listening)
{
    int directory = open(folder, O_PATH | O_CLOEXEC);
    if (directory < 0)
        return -1;

    /* By way of the descriptor, because a socket's path holds only 107 bytes. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, directory);
    const struct sockaddr *name = (const struct sockaddr *)&address;

    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (listening ? bind(fd, name, sizeof address) || listen(fd, SOMAXCONN)
                              : connect(fd, name, sizeof address))) {
        close_quietly(fd);
        fd = -1;
    }
    close_quietly(directory);
    return fd;
}

int channel_listen(const char *folder)
{
    return open_socket(folder, true);
}

int channel_connect(const char *folder)
{
    return open_socket(folder, false);
}

static bool send_message(int socket, Message *message, size_t size, int attachment, int flags)
{
    struct iovec part = {message, offsetof(Message, data) + size};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    Control control = {0};
    if (attachment >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof attachment);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &attachment, sizeof attachment);
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, flags | MSG_NOSIGNAL)) >= 0;
}

bool channel_send(int socket, MessageKind kind, const void *data, size_t size, int attachment,
                  int flags)
{
    Message message = {kind, size};
    size_t head = size < sizeof message.data ? size : sizeof message.data;
    memcpy(message.data, data, head);
    if (head == size)
        return send_message(socket, &message, head, attachment, flags);

    int file = memfd_create("message", MFD_CLOEXEC);
    bool sent = file >= 0 && pwrite(file, data, size, 0) == (ssize_t)size &&
                send_message(socket, &message, head, file, flags);
    close_quietly(file);
    return sent;
}

bool channel_receive(int socket, Message *message, int *attachment, int flags)
{
    struct iovec part = {message, sizeof *message};
    Control control;
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    if (attachment) {
        *attachment = -1;
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }

    /* A peer that left without reading everything causes one reset, ahead of its last messages. */
    ssize_t size;
    do
        size = recvmsg(socket, &header, flags | MSG_CMSG_CLOEXEC);
    while (size < 0 && (errno == EINTR || errno == ECONNRESET));

    if (size == 0)
        errno = EPIPE;
    if (size > 0 && attachment && header.msg_controllen)
        memcpy(attachment, CMSG_DATA(&control.header), sizeof *attachment);
    return size > 0;
}

bool channel_unpack(const Message *message, int attachment, void *buffer)
{
    bool whole = true;
    if (message->size <= sizeof message->data)
        memcpy(buffer, message->data, message->size);
    else
        whole = pread(attachment, buffer, message->size, 0) == (ssize_t)message->size;
    close_quietly(attachment);
    return whole;
}
