/* Writers need no lock: each line is one write() to a file opened for appending. Only rotation
 * takes one. */
#include "backend/files/journal.h"

#include "backend/files/event_json.h"
#include "backend/files/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OLD_FILES 3
#define LONGEST_LINE (1 << 20)

struct Journal {
    char *folder, *path;
    unsigned rotate_at;
    int64_t writer;
    int write_fd, read_fd;
    GString *unread; /* the start of a line; NULL until following has begun */
};

/* Age 0 is the file being written. */
static char *file_path(const char *folder, unsigned age)
{
    return age ? g_strdup_printf("%s/journal.%u.jsonl", folder, age)
               : g_strdup_printf("%s/journal.jsonl", folder);
}

Journal *journal_new(const char *folder, unsigned rotate_at)
{
    Journal *journal = g_new(Journal, 1);

    *journal = (Journal){g_strdup(folder), file_path(folder, 0), rotate_at, incident_new(), -1, -1};
    return journal;
}

static void close_file(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void journal_free(Journal *journal)
{
    if (!journal)
        return;
    close_file(&journal->write_fd);
    close_file(&journal->read_fd);
    if (journal->unread)
        g_string_free(journal->unread, TRUE);
    g_free(journal->folder);
    g_free(journal->path);
    g_free(journal);
}

/* The file's size, or -1 unless it is open and still the one being written. */
static off_t current_size(const Journal *journal, int fd)
{
    struct stat opened, named;

    if (fd < 0 || fstat(fd, &opened) < 0 || stat(journal->path, &named) < 0)
        return -1;
    return opened.st_ino == named.st_ino ? opened.st_size : -1;
}

static void rotate(Journal *journal)
{
    int lock = state_try_lock(journal->path, NULL);

    /* Another writer may be at it, or have done it just now. */
    if (lock >= 0 && current_size(journal, journal->write_fd) >= (off_t)journal->rotate_at) {
        for (unsigned age = OLD_FILES; age > 0; age--) {
            g_autofree char *from = file_path(journal->folder, age - 1);
            g_autofree char *to = file_path(journal->folder, age);

            rename(from, to);
        }
    }
    close_file(&lock);
}

static bool open_for_writing(Journal *journal, GError **error)
{
    if (current_size(journal, journal->write_fd) >= (off_t)journal->rotate_at)
        rotate(journal);
    if (current_size(journal, journal->write_fd) >= 0)
        return true;
    close_file(&journal->write_fd);
    journal->write_fd = state_open(journal->path, O_RDWR | O_APPEND | O_CREAT, error);
    return journal->write_fd >= 0;
}

/* As after a power cut. */
static bool ends_within_a_line(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char last;

    return size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
}

static bool write_whole(Journal *journal, const char *line, GError **error)
{
    int fd = journal->write_fd;
    ssize_t size = (ssize_t)strlen(line), written = write(fd, line, size);

    if (written == size)
        return true;
    if (written >= 0) {
        off_t end = lseek(fd, 0, SEEK_CUR);

        /* If the piece cannot be taken back, the next line starts after it. */
        if (end == current_size(journal, fd) && ftruncate(fd, end - written) < 0)
            return state_fail(error, "repair", journal->path);
        errno = ENOSPC;
    }
    return state_fail(error, "write", journal->path);
}

bool journal_append(Journal *journal, const Event *event, bool durable, GError **error)
{
    /* A newly opened file may be full already. */
    for (int round = journal->write_fd < 0 ? 0 : 1; round < 2; round++)
        if (!open_for_writing(journal, error))
            return false;

    g_autofree char *json = event_to_json(event, journal->writer);
    g_autofree char *line =
        g_strconcat(ends_within_a_line(journal->write_fd) ? "\n" : "", json, "\n", NULL);
    if (!write_whole(journal, line, error))
        return false;
    if (durable && fdatasync(journal->write_fd) < 0)
        return state_fail(error, "write", journal->path);
    if (durable)
        state_sync_folder(journal->path);
    return true;
}

typedef struct {
    int64_t since;
    char *least_prefix; /* spares parsing the lines that are too old */
    const Journal *follower;
    JournalReader *reader;
    void *data;
    unsigned damaged;
} Reading;

static bool is_too_old(const Reading *reading, const char *line, size_t size)
{
    const char *prefix = reading->least_prefix;

    return prefix && size > strlen(prefix) && !memcmp(line, prefix, strlen("{\"time\":\"")) &&
           memcmp(line, prefix, strlen(prefix)) < 0;
}

static void read_line(Reading *reading, const char *line, size_t size)
{
    int64_t writer = 0;

    if (!size || is_too_old(reading, line, size))
        return;

    Event *event = size <= LONGEST_LINE ? event_from_json(line, size, &writer) : NULL;
    reading->damaged += !event;
    if (event && reading->follower)
        event->origin = ORIGIN_FOREIGN;
    if (event && event->time >= reading->since &&
        !(reading->follower && writer == reading->follower->writer))
        reading->reader(event, reading->data);
    else
        event_free(event);
}

/* Returns how much was whole lines. */
static size_t read_lines(Reading *reading, const char *text, size_t size)
{
    const char *line = text;

    for (const char *end; (end = memchr(line, '\n', text + size - line)); line = end + 1)
        read_line(reading, line, end - line);
    return line - text;
}

/* Where the last `*wanted` lines start; counts off those that are there. */
static size_t start_of_last_lines(const char *text, size_t size, unsigned *wanted)
{
    const char *end = memrchr(text, '\n', size);

    while (end && *wanted) {
        end = memrchr(text, '\n', end - text);
        --*wanted;
    }
    return end ? end + 1 - text : 0;
}

static bool read_files(const char *folder, unsigned limit, size_t newest_size, Reading *reading,
                       GError **error)
{
    struct {
        char *text;
        size_t start, size;
    } files[OLD_FILES + 1] = {0};
    GError *failure = NULL;
    unsigned wanted = limit, count = 0;

    for (; count <= OLD_FILES && (wanted || !limit) && !failure; count++) {
        g_autofree char *path = file_path(folder, count);

        if (access(path, F_OK) < 0 && errno == ENOENT)
            continue;
        if (!g_file_get_contents(path, &files[count].text, &files[count].size, NULL))
            state_fail(&failure, "read", path);
        if (count == 0)
            files[0].size = MIN(files[0].size, newest_size);
        if (limit && files[count].text)
            files[count].start = start_of_last_lines(files[count].text, files[count].size, &wanted);
    }
    while (count--) {
        if (files[count].text && !failure)
            read_lines(reading, files[count].text + files[count].start,
                       files[count].size - files[count].start);
        g_free(files[count].text);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

bool journal_read(const char *folder, int64_t since, unsigned limit, JournalReader *reader,
                  void *data, unsigned *damaged, GError **error)
{
    g_autofree char *prefix = event_json_prefix(since);
    Reading reading = {since, prefix, NULL, reader, data};
    bool read = read_files(folder, limit, SIZE_MAX, &reading, error);

    if (damaged)
        *damaged += reading.damaged;
    return read;
}

static void read_what_is_new(Journal *journal, Reading *reading)
{
    GString *unread = journal->unread;
    char block[16384];

    for (ssize_t size; (size = read(journal->read_fd, block, sizeof block)) > 0;) {
        g_string_append_len(unread, block, size);
        g_string_erase(unread, 0, (gssize)read_lines(reading, unread->str, unread->len));
        if (unread->len > LONGEST_LINE)
            g_string_truncate(unread, 0);
    }
    /* The rest is read again next time: a writer that ran out of room takes it back. */
    lseek(journal->read_fd, -(off_t)unread->len, SEEK_CUR);
    g_string_truncate(unread, 0);
}

void journal_follow(Journal *journal, unsigned history, JournalReader *reader, void *data)
{
    Reading reading = {.reader = reader, .data = data};

    if (!journal->unread) {
        journal->unread = g_string_new(NULL);
        journal->read_fd = state_open(journal->path, O_RDONLY, NULL);
        if (history)
            read_files(journal->folder, history,
                       journal->read_fd < 0 ? 0 : lseek(journal->read_fd, 0, SEEK_END), &reading,
                       NULL);
        return;
    }

    reading.follower = journal;
    off_t size = current_size(journal, journal->read_fd);
    if (size >= 0 && size < lseek(journal->read_fd, 0, SEEK_CUR))
        lseek(journal->read_fd, 0, SEEK_SET); /* somebody has emptied it */
    if (journal->read_fd >= 0)
        read_what_is_new(journal, &reading);
    if (size < 0) {
        close_file(&journal->read_fd);
        journal->read_fd = state_open(journal->path, O_RDONLY, NULL);
    }
}
