/* Writing a file that the user has named. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef void FileWriter(FILE *out, const void *data);

/* A reader sees the whole old file or the whole new one, even after a crash. The file keeps its
 * mode and owner, and a symbolic link stays one. A device or a pipe is simply written to. Errors
 * are ERROR_INPUT and name the file. */
bool output_file_write(const char *path, FileWriter *writer, const void *data, GError **error);
