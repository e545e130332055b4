#include "backend/commands/config/variables.h"

#include "backend/commands/command.h"
#include "backend/commands/config/options.h"

const GPtrArray *variables_all(void)
{
    static GPtrArray *all;

    if (all)
        return all;
    all = g_ptr_array_new();
    for (const Variable *variable = setting_variables; variable->name; variable++)
        g_ptr_array_add(all, (void *)variable);
    FOR_EACH_GROUP(group)
        for (const Variable *variable = group->variables; variable && variable->name; variable++)
            g_ptr_array_add(all, (void *)variable);
    return all;
}

const Variable *variable_find(const char *name)
{
    g_autofree char *dashed = g_strdelimit(g_strdup(name), "_", '-');

    FOR_EACH(const Variable, variable, variables_all())
        if (!g_ascii_strcasecmp(variable->name, dashed))
            return variable;
    return NULL;
}
