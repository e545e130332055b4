#include "backend/files/text_file.h"

#include "backend/fabric/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_SIZE (256 << 10)
#define TOP_SIZE 8192 /* a terminal's log may have other lines above a file's first */
#define CACHE_MARK "\x2b\x83\xe7\x8f"
#define DATABASE_MARK "SQLite format 3"
#define UTF8_MARK "\xef\xbb\xbf"

/* What PowerShell makes of `ssh host ibnetdiscover > file`. */
static bool is_utf16(const GString *bytes)
{
    return g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff");
}

static bool is_database(const GString *bytes)
{
    return bytes->len >= sizeof DATABASE_MARK && g_str_equal(bytes->str, DATABASE_MARK);
}

static bool too_large(size_t limit, GError **error)
{
    g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return error_set(error, ERROR_INPUT, "larger than the limit of %s", size);
}

static bool not_text(const GString *bytes, GError **error)
{
    return error_set(
        error, ERROR_INPUT, "not a text file%s",
        g_str_has_prefix(bytes->str, CACHE_MARK)
            ? " but ibnetdiscover's cache: --load-cache opens it, and `save` then makes a "
              "dump of it"
            : "");
}

static bool read_bytes(int fd, size_t limit, GString *bytes, GError **error)
{
    struct stat status;
    size_t size = fstat(fd, &status) ? 0 : status.st_size;

    if (size > limit)
        return too_large(limit, error);
    /* Room for all of it, lest it be moved as it grows. */
    g_string_truncate(g_string_set_size(bytes, size + CHUNK_SIZE), 0);
    while (bytes->len <= limit) {
        size_t start = bytes->len;
        g_string_set_size(bytes, start + CHUNK_SIZE);
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, bytes->str + start, CHUNK_SIZE));
        if (count < 0) {
            g_set_error_literal(error, IBCONSOLE_ERROR, ERROR_INPUT, g_strerror(errno));
            return false;
        }
        g_string_truncate(bytes, start + count);
        if (!count)
            return true;
        if (memchr(bytes->str + start, 0, count) && !is_utf16(bytes) && !is_database(bytes))
            return not_text(bytes, error);
    }
    return too_large(limit, error);
}

/* A snapshot has tens of megabytes that are only copied on. NULL for any other file, or a pipe. */
static GMappedFile *map_database(int fd, size_t limit)
{
    char mark[sizeof DATABASE_MARK];
    struct stat status;

    if (fstat(fd, &status) || (size_t)status.st_size > limit ||
        pread(fd, mark, sizeof mark, 0) != sizeof mark ||
        memcmp(mark, DATABASE_MARK, sizeof mark) != 0)
        return NULL;
    return g_mapped_file_new_from_fd(fd, FALSE, NULL);
}

static char *read_text(const char *path, size_t limit, size_t *database_size, GMappedFile **mapped,
                       GError **error)
{
    int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    if (fd < 0) {
        g_set_error_literal(error, IBCONSOLE_ERROR, ERROR_INPUT, g_strerror(errno));
        return NULL;
    }
    if ((*mapped = map_database(fd, limit))) {
        close(fd);
        *database_size = g_mapped_file_get_length(*mapped);
        return g_mapped_file_get_contents(*mapped);
    }

    g_autoptr(GString) bytes = g_string_new(NULL);
    bool complete = read_bytes(fd, limit, bytes, error);
    close(fd);
    if (!complete)
        return NULL;
    *database_size = is_database(bytes) ? bytes->len : 0;
    if (!is_utf16(bytes))
        return g_string_free(g_steal_pointer(&bytes), false);

    char *text = g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
    if (!text)
        error_set(error, ERROR_INPUT, "damaged or truncated UTF-16 text");
    return text;
}

TextFile *text_file_read_or_database(const char *path, size_t limit, GError **error)
{
    size_t database_size;
    GMappedFile *mapped = NULL;
    char *text = read_text(path, limit, &database_size, &mapped, error);
    if (!text) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    TextFile *file = g_new0(TextFile, 1);
    file->path = g_strdup(path);
    file->text = text;
    file->next = g_str_has_prefix(text, UTF8_MARK) ? text + strlen(UTF8_MARK) : text;
    file->line_end = strchr(text, '\n') ? '\n' : '\r';
    file->database_size = database_size;
    file->mapped = mapped;
    return file;
}

TextFile *text_file_read(const char *path, size_t limit, GError **error)
{
    g_autoptr(TextFile) file = text_file_read_or_database(path, limit, error);
    if (!file || !file->database_size)
        return g_steal_pointer(&file);
    error_set(error, ERROR_INPUT, "%s: not a text file", path);
    return NULL;
}

TextFile *text_file_copy(const TextFile *file)
{
    TextFile *copy = g_new(TextFile, 1);
    char *text = g_strdup(file->next);

    *copy = (TextFile){g_strdup(file->path), text, text, file->line_end};
    return copy;
}

void text_file_free(TextFile *file)
{
    g_free(file->path);
    if (file->mapped)
        g_mapped_file_unref(file->mapped);
    else
        g_free(file->text);
    g_free(file);
}

bool text_file_top_matches(const TextFile *file, const char *pattern)
{
    g_autofree char *top = g_strndup(file->next, TOP_SIZE);
    g_autofree char *whole = g_strconcat("(*ANYCRLF)", pattern, NULL);

    return g_regex_match_simple(whole, top, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

char *text_file_next(TextFile *file)
{
    char *start = file->next;
    if (!*start)
        return NULL;
    char *end = strchrnul(start, file->line_end);
    file->unterminated = !*end;
    file->next = *end ? end + 1 : end;
    file->line++;

    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    *end = '\0';
    /* In a terminal's log, what follows a carriage return has overwritten what precedes it. */
    char *overwritten = memrchr(start, '\r', end - start);
    if (overwritten)
        start = overwritten + 1;
    while (g_ascii_isspace(*start))
        start++;
    return start;
}

bool text_file_fail(const TextFile *file, unsigned line, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, ERROR_INPUT, "%s:%u: %s", file->path, line, message);
}
