#include "contrib/lab/kernel/umad.h"

#include "contrib/lab/hardware/traps.h"
#include "contrib/lab/kernel/transfers.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MESSAGES_IN_A_ROW 64

static GQueue files;

static int register_agent(UmadFile *file, const Message *message)
{
    struct ib_user_mad_reg_req request;
    memcpy(&request, message->data, sizeof request);
    for (int id = 0; id < MAX_AGENTS; id++)
        if (!file->agents[id]) {
            int error = agents_register(file->device, &request, &file->agents[id]);
            if (error)
                return -error;
            file->agents[id]->file = file;
            file->agents[id]->id = id;
            return id;
        }
    return -ENOMEM;
}

static int unregister_agent(UmadFile *file, uint32_t id)
{
    if (id >= MAX_AGENTS || !file->agents[id])
        return -EINVAL;
    transfers_cancel(file->agents[id]);
    g_clear_pointer(&file->agents[id], agents_unregister);
    return 0;
}

static void answer_call(UmadFile *file, const Message *message, int socket)
{
    uint32_t id;
    memcpy(&id, message->data, sizeof id);
    int result = file->is_issm                         ? -ENOTTY
                 : message->kind == MESSAGE_REGISTER   ? register_agent(file, message)
                 : message->kind == MESSAGE_UNREGISTER ? unregister_agent(file, id)
                                                       : transfers_check_tid(file, message);
    send(socket, &result, sizeof result, MSG_NOSIGNAL);
    close(socket);
}

static void set_runs_sm(LabPort *port, bool runs_sm)
{
    port->runs_sm = runs_sm;
    host_refresh(port);
    traps_local_change(port, false);
}

static void close_file(UmadFile *file)
{
    for (uint32_t id = 0; id < MAX_AGENTS; id++)
        unregister_agent(file, id);
    if (file->is_issm)
        set_runs_sm(file->device->port, false);
    transfers_end(file);
    watch_close(file->watch);
    g_queue_remove(&files, file);
    g_free(file);
}

/* In the kernel a close has freed its agents when it returns. Here its news may still be queued. */
static void finish_closed_files(const UmadFile *except)
{
    for (GList *link = files.head, *next; link; link = next) {
        UmadFile *file = link->data;
        struct pollfd polled = {file->watch->fd};
        next = link->next;
        if (file == except || poll(&polled, 1, 0) != 1)
            continue;
        Message message;
        for (int attachment; channel_receive(polled.fd, &message, &attachment, MSG_DONTWAIT);)
            if (message.kind == MESSAGE_PACKET)
                transfers_write(file, &message, attachment);
            else
                close(attachment);
        close_file(file);
    }
}

static void read_messages(void *data)
{
    UmadFile *file = data;
    for (unsigned i = 0; i < MESSAGES_IN_A_ROW; i++) {
        Message message;
        int attachment;
        if (!channel_receive(file->watch->fd, &message, &attachment, MSG_DONTWAIT)) {
            if (errno != EAGAIN)
                close_file(file);
            return;
        }
        if (message.kind == MESSAGE_REGISTER)
            finish_closed_files(file);
        if (message.kind == MESSAGE_PACKET)
            transfers_write(file, &message, attachment);
        else
            answer_call(file, &message, attachment);
    }
}

static int reason_to_refuse(const HostPort *device, bool is_issm)
{
    if (!device || (is_issm && !device->port))
        return ENOENT;
    if (device->host->denied)
        return EACCES;
    return is_issm && device->port->runs_sm ? EAGAIN : 0;
}

void kernel_open(int socket, const char *path)
{
    bool is_issm;
    const HostPort *device = host_find_device(path, &is_issm);
    Opened opened = {0};
    opened.error = reason_to_refuse(device, is_issm);
    opened.port = device && device->port ? device->port->number : 1;
    if (!opened.error) {
        UmadFile *file = g_new(UmadFile, 1);
        *file = (UmadFile){watch_new(socket, read_messages, file), device, is_issm};
        transfers_begin(file);
        g_queue_push_tail(&files, file);
        if (is_issm)
            set_runs_sm(device->port, true);
    }
    channel_send(socket, MESSAGE_OPEN, &opened, sizeof opened, -1, 0);
    if (opened.error)
        close(socket);
}

void kernel_close_all(const Host *host)
{
    for (GList *link = files.head, *next; link; link = next) {
        next = link->next;
        if (((UmadFile *)link->data)->device->host == host)
            close_file(link->data);
    }
}

void kernel_load(void)
{
    static const Driver driver = {transfers_receive, host_refresh};
    network_set_driver(&driver);
}
