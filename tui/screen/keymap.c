#include "tui/screen/keymap.h"

static const struct {
    const char *name, *text;
} builtins[] = {
    {
        "default",
#include "keymaps/default.inc"
    },
    {
        "vi",
#include "keymaps/vi.inc"
    },
    {
        "emacs",
#include "keymaps/emacs.inc"
    },
};

static void binding_free(void *data)
{
    Binding *binding = data;

    g_free(binding->scope);
    g_free(binding->keys);
    g_free(binding->line);
    g_free(binding);
}

Bindings *keymap_new(void)
{
    return g_ptr_array_new_with_free_func(binding_free);
}

static bool keys_begin_with(const char *keys, const char *start)
{
    return g_str_has_prefix(keys, start) && (!keys[strlen(start)] || keys[strlen(start)] == ' ');
}

bool keymap_unbind(Bindings *keymap, const char *scope, const char *keys)
{
    unsigned before = keymap->len;

    for (unsigned i = keymap->len; i-- > 0;) {
        const Binding *binding = keymap->pdata[i];
        if (g_str_equal(binding->scope, scope) &&
            (keys_begin_with(binding->keys, keys) || keys_begin_with(keys, binding->keys)))
            g_ptr_array_remove_index(keymap, i);
    }
    return keymap->len < before;
}

void keymap_bind(Bindings *keymap, const char *scope, const char *keys, const char *line)
{
    Binding *binding = g_new(Binding, 1);

    *binding = (Binding){g_strdup(scope), g_strdup(keys), g_strdup(line)};
    keymap_unbind(keymap, scope, keys);
    g_ptr_array_add(keymap, binding);
}

const Binding *keymap_lookup(const Bindings *keymap, const char *scope, const char *keys)
{
    const Binding *general = NULL;

    for (unsigned i = 0; i < keymap->len; i++) {
        const Binding *binding = keymap->pdata[i];
        if (!keys_begin_with(binding->keys, keys))
            continue;
        if (g_str_equal(binding->scope, scope))
            return binding;
        if (g_str_equal(binding->scope, SCOPE_ALL))
            general = binding;
    }
    return general;
}

const Binding *keymap_find_line(const Bindings *keymap, const char *scope, const char *line)
{
    for (unsigned i = 0; i < keymap->len; i++) {
        const Binding *binding = keymap->pdata[i];
        if (g_str_equal(binding->line, line) &&
            keymap_lookup(keymap, scope, binding->keys) == binding)
            return binding;
    }
    return NULL;
}

const char *keymap_builtin_text(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        if (g_ascii_strcasecmp(name, builtins[i].name) == 0)
            return builtins[i].text;
    }
    return NULL;
}

const char *keymap_builtin_name(unsigned n)
{
    return n < G_N_ELEMENTS(builtins) ? builtins[n].name : NULL;
}
