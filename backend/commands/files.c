/* Saving, exporting, IPoIB and moving to another rail. */
#include "backend/commands/addresses.h"
#include "backend/commands/background.h"
#include "backend/commands/command.h"
#include "backend/commands/health/steps.h"
#include "backend/commands/metrics_file.h"
#include "backend/files/dump/dump.h"
#include "backend/files/output_file.h"
#include "backend/subnet/health.h"
#include "backend/tables/addresses.h"
#include "backend/tables/export/export.h"
#include "backend/tables/ports.h"

#include <errno.h>

typedef struct {
    const char *name;
    void (*write)(FILE *out, const Fabric *fabric);      /* NULL for the metrics */
    bool (*check)(const Fabric *fabric, GError **error); /* may be NULL */
    char *(*warning)(const Fabric *fabric);              /* likewise */
} FileFormat;

typedef struct {
    const FileFormat *format;
    Call *call;
    bool is_partial;
} Output;

static const FileFormat topology_format = {"topology", dump_write};

static const FileFormat export_formats[] = {
    {"prometheus"},
    {"dot", export_dot},
    {"slurm", export_slurm, export_slurm_check, export_slurm_warning},
    {0},
};

static void write_output(FILE *out, const void *data)
{
    const Output *output = data;
    const Call *call = output->call;

    /* Each format has such comments. */
    if (output->is_partial)
        fputs(PARTIAL_MARK ": some of it could not be read.\n", out);
    if (output->format->write)
        output->format->write(out, call->subnet->fabric);
    else
        export_prometheus(out, &call->subnet, 1,
                          &(MetricsChoice){call_option(call, "lean") != NULL, call->query->filter});
}

static bool is_standard_output(const char *path)
{
    return !path || !strcmp(path, "-");
}

static void write_fabric(Call *call, const FileFormat *format, const char *path)
{
    Output output = {format, call, call_sees_part(call)};
    bool in_console = call->session->front_end->is_console;
    GError *error = NULL;

    if (format->check && !format->check(call->subnet->fabric, &error))
        return call_fail_with(call, error);
    if (!is_standard_output(path)) {
        if (!call_may_replace(call, path))
            return;
        if (!output_file_write(path, write_output, &output, &error))
            return call_fail_with(call, error);
        if (in_console)
            call_say(call, SEVERITY_INFO, "wrote %s", path);
    } else if (in_console) {
        return call_fail(call, ERROR_INPUT, "in the console, name a file to write to");
    } else {
        write_output(stdout, &output);
        if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
            return call_fail(call, ERROR_INPUT, "cannot write the output: %s", g_strerror(errno));
    }

    g_autofree char *warning = format->warning ? format->warning(call->subnet->fabric) : NULL;
    if (warning)
        call_say(call, SEVERITY_WARNING, "%s", warning);
    call_check_complete(call);
}

static void write_topology(Call *call)
{
    write_fabric(call, &topology_format, call->args[0]);
}

static void start_writing_topology(Call *call)
{
    call_in_background(call, write_topology);
}

static void gather_topology(Call *call)
{
    call_require(call, NEEDS(SWITCH_INFO), NULL);
    call_when_idle(call, start_writing_topology);
}

static void run_save(Call *call)
{
    call_ask_to_replace(call, call->args[0], gather_topology);
}

static const FileFormat *export_format(const Call *call)
{
    for (const FileFormat *format = export_formats; format->name; format++)
        if (!g_ascii_strcasecmp(format->name, call->args[0]))
            return format;
    return NULL;
}

static void write_export(Call *call)
{
    write_fabric(call, export_format(call), call_arg(call, 1));
}

static void write_metrics(Call *call)
{
    Judging judging = call_judging(call);

    health_update(call->subnet, judging.brief);
    if (judging.unread) {
        call_say(call, SEVERITY_WARNING, "%s", judging.unread);
        call->status = ERROR_FABRIC;
    }
    write_export(call);
}

static void start_writing_metrics(Call *call)
{
    call_in_background(call, write_metrics);
}

/* NULL without a FILTER, and after an error. */
static Filter *port_filter(const Call *call, GError **error)
{
    return call->arg_count > 2 ? filter_new(&ports_table, call->args + 2, error) : NULL;
}

static void gather_metrics(Call *call)
{
    GError *error = NULL;

    query_free(call->query);
    call->query = query_new(&ports_table, FORMAT_TEXT);
    call->query->filter = port_filter(call, &error);
    if (error)
        return call_fail_with(call, error);
    if (call->query->filter) {
        filter_warn_of_unknown_names(call->query->filter, call->subnet);
        call_require(call, columns_data(filter_columns(call->query->filter)), NULL);
    }
    /* Many fabrics keep these from us, and the rest is still whole. */
    call_require_if_able(call, metrics_records(), NULL, true);
    call_when_idle(call, start_writing_metrics);
}

static void gather_export(Call *call)
{
    if (export_format(call)->write)
        return call_in_background(call, write_export);
    start_examining_everything(call);
    call_examine(call, gather_metrics);
}

static void confirm_export(Call *call)
{
    call_ask_to_replace(call, call_arg(call, 1) ?: "-", gather_export);
}

static void run_export(Call *call)
{
    if (!export_format(call))
        return call_fail(call, ERROR_INPUT, "cannot export %s: try prometheus, dot or slurm",
                         call->args[0]);
    if (export_format(call)->write && (call->arg_count > 2 || call_option(call, "lean")))
        return call_fail(call, ERROR_INPUT, "only prometheus takes a filter or --lean");

    /* A mistake is told before the fabric is read. */
    GError *error = NULL;
    g_autoptr(Filter) filter = port_filter(call, &error);
    if (error)
        return call_fail_with(call, error);
    call_await_fabric(call, confirm_export);
}

static void complete_export(Completion *completion)
{
    if (completion->arg_count == 1)
        complete_files(completion);
    for (const FileFormat *format = export_formats; !completion->arg_count && format->name;
         format++)
        completion_offer(completion, format->name);
}

static void run_attach(Call *call)
{
    GError *error = NULL;
    const char *port = call_arg(call, 1);
    guint64 number = 0;
    if (port && !g_ascii_string_to_unsigned(port, 10, 0, MAX_PORTS, &number, NULL))
        return call_fail(call, ERROR_INPUT, "%s is not a port's number", port);
    if (!session_attach(call->session, call->args[0], port ? (int)number : -1, &error))
        call_fail_with(call, error);
}

static void complete_attach(Completion *completion)
{
    g_autoptr(GPtrArray) interfaces = interfaces_list(NULL);
    for (unsigned i = 0; interfaces && i < interfaces->len; i++) {
        const Interface *interface = interfaces->pdata[i];
        g_autofree char *port = g_strdup_printf("%u", interface->port);
        if (!completion->arg_count && *interface->adapter)
            completion_offer(completion, interface->adapter);
        else if (completion->arg_count == 1 && !strcmp(completion->args[0], interface->adapter))
            completion_offer(completion, port);
    }
}

static const Option export_options[] = {
    {"lean", NULL,
     "For Prometheus: a few series for each link, and detail where there is a problem"},
    {0},
};

static const Command commands[] = {
    {
        .name = "save",
        .arguments = "FILE",
        .help = "Write the fabric in ibnetdiscover's format",
        .details = "--load, diff and ibsim read it back. FILE is replaced all at once; - is "
                   "standard output. If part of the fabric could not be read, replacing FILE needs "
                   "--force.",
        .flags = ANYWHERE | NEEDS_FABRIC,
        .least = 1,
        .most = 1,
        .complete = complete_files,
        .run = run_save,
    },
    {
        .name = "export",
        .arguments = "prometheus|dot|slurm [FILE [FILTER]]",
        .help = "Write the fabric for Prometheus, Graphviz or Slurm",
        .details = "FILE is replaced all at once. Without it, or for -, the shell writes to "
                   "standard output. If part of the fabric could not be read, replacing FILE needs "
                   "--force. FILTER chooses the ports that Prometheus gets series of.",
        .flags = ANYWHERE,
        .least = 1,
        .most = MANY,
        .options = export_options,
        .complete = complete_export,
        .run = run_export,
    },
    {
        .name = "ips",
        .arguments = "[FILTER]",
        .help = "List this machine's InfiniBand ports and IPoIB addresses",
        .flags = ANYWHERE,
        .most = MANY,
        .table = &ips_table,
        .filters = true,
        .run = run_ips,
    },
    {
        .name = "resolve",
        .arguments = "ADDRESS",
        .help = "Find the node and switch port behind an IP address or host name",
        .details = "The address must be on one of this machine's IPoIB networks, and answer now. "
                   "The console jumps to its port. ip:ADDRESS names that port in other commands.",
        .flags = ANYWHERE,
        .least = 1,
        .most = 1,
        .table = &resolve_table,
        .run = run_resolve,
    },
    {
        .name = "attach",
        .arguments = "CA [PORT]",
        .help = "Move to another local adapter or port, such as another rail",
        .flags = IN_CONSOLE,
        .least = 1,
        .most = 2,
        .complete = complete_attach,
        .run = run_attach,
    },
    {0},
};

const CommandGroup file_commands = {
    .title = "Files and addresses",
    .commands = commands,
    .variables = metrics_variables,
    .opened = metrics_file_start,
    .closed = metrics_file_stop,
    .prepare = resolve_ip_arguments,
};
