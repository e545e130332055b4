/* Actions that harden the subnet. */
#include "contrib/lab/actions/action.h"

#include "backend/fabric/names.h"
#include "contrib/lab/hardware/keys.h"
#include "contrib/lab/programs/lab.h"

#include <unistd.h>

static GString *list_keys(LabKey class)
{
    GString *text = g_string_new(NULL);
    FOR_EACH(const LabNode, node, hardware_nodes()) {
        unsigned last = is_switch(node) ? 0 : node->port_count;
        for (unsigned number = last ? 1 : 0; number <= last; number++)
            g_string_append_printf(text, GUID_FORMAT " 0x%016" PRIx64 "\n\n",
                                   node->ports[number].guid, lab_key(class, &node->ports[number]));
    }
    return text;
}

static void port_keys(Action *action)
{
    static const char *const files[] = {"guid2mkey", "guid2pmkey", "guid2vskey"};
    LabKey class = action_choice(action, (const char *[]){"m", "pm", "vs", NULL});
    uint64_t seed = action_number_option(action, "seed", 1, UINT32_MAX);
    unsigned level = class == LAB_KEY_MANAGEMENT ? action_number_option(action, "level", 2, 3) : 0;
    if (!action_ready(action))
        return;
    lab_keys_set(class, seed, level);

    /* In a folder of their own, since OpenSM keeps writing its guid2mkey. */
    g_autofree char *folder = g_build_filename(lab.folder, "opensm/keys", NULL);
    g_autofree char *path = g_build_filename(folder, files[class], NULL);
    g_autofree char *neighbours = g_build_filename(folder, "neighbors", NULL);
    g_autoptr(GString) text = list_keys(class);
    g_mkdir_with_parents(folder, 0700);
    if (!g_file_test(neighbours, G_FILE_TEST_IS_SYMLINK) && symlink("../neighbors", neighbours))
        action_fail(action, "cannot make %s", neighbours);
    else if (g_file_set_contents(path, text->str, -1, &action->error))
        g_string_append_printf(action->output, "%s\n", path);
}

static void harden_sa(Action *action)
{
    bool on = action_choice(action, (const char *[]){"off", "on", NULL});
    if (action_ready(action))
        lab_keys_harden_sa(on);
}

const ActionKind key_actions[] = {
    {"port-keys", "m|pm|vs [seed=N] [level=N]",
     "Give each port its own M_Key, performance or vendor key, and print their file's path.",
     port_keys},
    {"harden-sa", "off|on", "Let the SA drop tables that are asked for without its key.",
     harden_sa},
    {NULL},
};
