/* The names that actions take and print for classes, methods and attributes. */
#pragma once

#include <glib.h>

/* A list of these ends in a NULL name. */
typedef struct {
    const char *name;
    unsigned value;
} MadName;

extern const MadName class_names[], method_names[];
const MadName *attribute_names(unsigned class);

/* The name, else the value in hexadecimal, and a space. */
void mad_names_append(GString *text, const MadName *names, unsigned value);

/* The value of a name in any letter case; -1 if it is not there. */
int mad_names_find(const MadName *names, const char *name);
