#include "contrib/lab/run/start.h"

#include "backend/fabric/error.h"
#include "contrib/lab/actions/action.h"
#include "contrib/lab/channel.h"
#include "contrib/lab/hardware/counters.h"
#include "contrib/lab/hardware/link.h"
#include "contrib/lab/hardware/network.h"
#include "contrib/lab/kernel/umad.h"
#include "contrib/lab/physical/recorded.h"
#include "contrib/lab/programs/opensm.h"
#include "contrib/lab/run/preload.h"
#include "contrib/lab/topology.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRAINING_TIME (50 * MILLISECOND)

static Outcome *report_ready;

bool start_folder(const LabOptions *options, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("ibconsole-lab-XXXXXX", error);
    if (!folder)
        return false;
    lab.options = options;
    lab.folder = realpath(folder, NULL);
    lab.preload = preload_find();

    g_autofree char *state = g_build_filename(lab.folder, "state", NULL);
    g_autofree char *opensm = g_build_filename(lab.folder, "opensm", NULL);
    mkdir(state, 0700);
    mkdir(opensm, 0700);
    return preload_prove(error);
}

static void read_first_message(void *data)
{
    Watch *watch = data;
    Message message;
    int attachment;
    if (!channel_receive(watch->fd, &message, &attachment, 0)) {
        watch_close(watch);
        return;
    }

    g_autofree char *text = g_malloc0(message.size + 1);
    int socket = watch_release(watch);
    if (!channel_unpack(&message, attachment, text))
        close(socket);
    else if (message.kind == MESSAGE_OPEN)
        kernel_open(socket, text);
    else
        action_serve(socket, text, message.size);
}

static void accept_connection(void *data)
{
    int socket = accept4(GPOINTER_TO_INT(data), NULL, NULL, SOCK_CLOEXEC);
    if (socket >= 0) {
        Watch *watch = watch_new(socket, read_first_message, NULL);
        watch->data = watch;
    }
}

static bool open_socket(GError **error)
{
    int socket = channel_listen(lab.folder);
    if (socket < 0)
        error_set(error, ERROR_FABRIC, "cannot make a socket in %s: %s", lab.folder,
                  g_strerror(errno));
    else
        watch_new(socket, accept_connection, GINT_TO_POINTER(socket));
    return socket >= 0;
}

static bool attach_programs(GError **error)
{
    const LabOptions *options = lab.options;
    g_autoptr(GPtrArray) ports = g_ptr_array_new();
    for (char **name = options->at; name && *name; name++) {
        LabPort *port = hardware_find(*name, error);
        if (!port)
            return false;
        g_ptr_array_add(ports, port);
    }
    if (!ports->len)
        g_ptr_array_add(ports, hardware_origin());
    g_ptr_array_add(ports, NULL);

    lab.origin = ports->pdata[0];
    lab.host =
        lab_add_host((LabPort **)ports->pdata, (HostKind){options->ethernet, options->split});
    return true;
}

static void come_up(const char *failure, void *unused)
{
    /* Only now, so that the first sweep is quick. */
    network_set_latency(lab.options->latency);
    if (!failure && lab.options->running)
        lab.options->running();
    report_ready(failure, NULL);
}

static void start_second_sm(const char *failure, void *unused)
{
    const char *name = failure ? NULL : lab.options->second_sm_at;
    g_autoptr(GError) error = NULL;
    LabPort *port = name ? hardware_find(name, &error) : NULL;

    if (!port || !opensm_start(port, NULL, come_up, NULL, &error))
        come_up(error ? error->message : failure, NULL);
}

bool start_fabric(Outcome *ready, GError **error)
{
    const LabOptions *options = lab.options;
    g_autoptr(IbdiagnetRun) run = NULL;
    Fabric *plan =
        options->make_plan ? options->make_plan() : topology_load(options->topology, &run, error);
    if (!plan)
        return false;
    hardware_build(plan);
    if (run) {
        counters_load(run);
        recorded_load(run);
    }
    kernel_load();

    LabPort *sm_port = options->sm_at ? hardware_find(options->sm_at, error) : hardware_origin();
    if (!sm_port || !attach_programs(error) || !open_socket(error))
        return false;
    for (char **line = options->actions; line && *line; line++)
        if (!action_do(*line, error))
            return false;
    link_set_training_time(TRAINING_TIME);

    report_ready = ready;
    opensm_set_home(sm_port);
    if (!options->no_sm)
        return opensm_start(sm_port, NULL, start_second_sm, NULL, error);
    come_up(NULL, NULL);
    return true;
}
