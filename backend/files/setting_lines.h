/* What the small files of infiniband-diags and OpenSM are made of: an entry on each line. */
#pragma once

#include "backend/files/text_file.h"

#include <stdint.h>

/* Gives NULL, or what is wrong with the line. */
typedef const char *LineReader(char *line, void *target);

/* Passes over empty lines and comments. A bad line adds "PATH:LINE: why" to `warnings`. */
void setting_lines_read(TextFile *file, LineReader *read_line, void *target, GPtrArray *warnings);

/* Cuts NAME=VALUE down to its name, and gives the value unquoted; NULL without a "=". */
char *setting_split(char *line);

/* Without its quotes, or else without a comment after it. */
char *setting_unquote(char *text);

/* A number in C's syntax, and the white space after it. */
bool setting_take_number(char **at, uint64_t *value);

/* The same, but a GUID that has lost its "0x" does not pass for an octal number. */
bool setting_take_guid(char **at, uint64_t *guid);

/* A number with nothing after it. */
bool setting_number(const char *text, uint64_t most, uint64_t *value);
