/* A text file, line by line, however it was saved. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *path;
    char *text, *next;
    char line_end;
    unsigned line;        /* of the latest line, counting from 1 */
    bool unterminated;    /* the latest line is the last, and has no line end */
    size_t database_size; /* if it is no text but an SQLite file, whose bytes `text` has; else 0 */
    GMappedFile *mapped;  /* what holds those bytes, or NULL */
} TextFile;

/* Reads all of the file, or of standard input for "-". Drops a byte order mark. Refuses binary data
 * and more than `limit` bytes. Errors are ERROR_INPUT and name the file. */
TextFile *text_file_read(const char *path, size_t limit, GError **error);
/* The same, but it also takes an SQLite file. */
TextFile *text_file_read_or_database(const char *path, size_t limit, GError **error);
/* Of text from which no line has been taken yet. */
TextFile *text_file_copy(const TextFile *file);
void text_file_free(TextFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextFile, text_file_free)

/* Searches the first lines, in any letter case. No line may have been taken yet. */
bool text_file_top_matches(const TextFile *file, const char *pattern);

/* Without white space at either end; NULL after the last. It lives as long as the file. */
char *text_file_next(TextFile *file);

/* Sets the error "PATH:LINE: message" and returns false. */
bool text_file_fail(const TextFile *file, unsigned line, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
