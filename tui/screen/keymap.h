/* Which command line a key runs. A scope is a view's name, or "all", to which views fall back. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SCOPE_ALL "all"

typedef struct {
    char *scope;
    char *keys; /* canonical; several are separated by spaces */
    char *line;
} Binding;

/* Bindings in the order they were made. */
typedef GPtrArray Bindings;

Bindings *keymap_new(void);

/* Replaces what the keys would shadow or be shadowed by: "g" and "g g" cannot both be bound. */
void keymap_bind(Bindings *keymap, const char *scope, const char *keys, const char *line);
bool keymap_unbind(Bindings *keymap, const char *scope, const char *keys);

/* The binding of these keys, or a longer one that they begin; NULL for neither. */
const Binding *keymap_lookup(const Bindings *keymap, const char *scope, const char *keys);

/* The first binding that runs the line in this scope, or NULL. */
const Binding *keymap_find_line(const Bindings *keymap, const char *scope, const char *line);

/* The text of a keymap that is compiled in, or NULL; the nth one's name, or NULL. */
const char *keymap_builtin_text(const char *name);
const char *keymap_builtin_name(unsigned n);
