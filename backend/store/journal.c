/* Writers need no lock: each line is one write() to a file opened for appending. Only rotation
 * takes one. */
#include "backend/store/journal.h"

#include "backend/store/event_json.h"
#include "backend/store/journal_scan.h"
#include "backend/store/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct Journal {
    char *folder, *path;
    unsigned rotate_at;
    int64_t writer;
    int fd;
    JournalScan *scan; /* NULL until following has begun */
    struct stat followed;
};

Journal *journal_new(const char *folder, unsigned rotate_at)
{
    Journal *journal = g_new(Journal, 1);

    *journal =
        (Journal){g_strdup(folder), journal_file_path(folder, 0), rotate_at, incident_new(), -1};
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
    close_file(&journal->fd);
    journal_scan_free(journal->scan);
    g_free(journal->folder);
    g_free(journal->path);
    g_free(journal);
}

/* The file's size, or -1 unless it is open and still the one being written. */
static off_t current_size(const Journal *journal)
{
    struct stat opened, named;

    if (journal->fd < 0 || fstat(journal->fd, &opened) < 0 || stat(journal->path, &named) < 0)
        return -1;
    return opened.st_ino == named.st_ino ? opened.st_size : -1;
}

static void rotate(Journal *journal)
{
    int lock = state_try_lock(journal->path, NULL);

    /* Another writer may be at it, or have done it just now. */
    if (lock >= 0 && current_size(journal) >= (off_t)journal->rotate_at) {
        for (unsigned age = JOURNAL_OLD_FILES; age > 0; age--) {
            g_autofree char *from = journal_file_path(journal->folder, age - 1);
            g_autofree char *to = journal_file_path(journal->folder, age);

            rename(from, to);
        }
    }
    close_file(&lock);
}

static bool open_current_file(Journal *journal, GError **error)
{
    if (current_size(journal) >= 0)
        return true;
    close_file(&journal->fd);
    journal->fd = state_open(journal->path, O_RDWR | O_APPEND | O_CREAT, error);
    return journal->fd >= 0;
}

static bool open_for_writing(Journal *journal, GError **error)
{
    if (!open_current_file(journal, error))
        return false;
    if (current_size(journal) < (off_t)journal->rotate_at)
        return true;
    rotate(journal);
    return open_current_file(journal, error);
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
    int fd = journal->fd;
    ssize_t size = (ssize_t)strlen(line), written = write(fd, line, size);

    if (written == size)
        return true;
    if (written >= 0) {
        off_t end = lseek(fd, 0, SEEK_CUR);

        /* If the piece cannot be taken back, the next line starts after it. */
        if (end == current_size(journal) && ftruncate(fd, end - written) < 0)
            return state_fail(error, "repair", journal->path);
        errno = ENOSPC;
    }
    return state_fail(error, "write", journal->path);
}

bool journal_append(Journal *journal, const Event *event, GError **error)
{
    if (!open_for_writing(journal, error))
        return false;

    g_autofree char *json = event_to_json(event, journal->writer);
    g_autofree char *line =
        g_strconcat(ends_within_a_line(journal->fd) ? "\n" : "", json, "\n", NULL);
    return write_whole(journal, line, error);
}

int journal_dup(const Journal *journal)
{
    return fcntl(journal->fd, F_DUPFD_CLOEXEC, 0);
}

bool journal_sync(const Journal *journal, int fd, GError **error)
{
    bool synced = fdatasync(fd) == 0 || state_fail(error, "write", journal->path);

    close_file(&fd);
    state_sync_folder(journal->path);
    return synced;
}

bool journal_read(const char *folder, int64_t since, unsigned limit, JournalReader *reader,
                  void *data, unsigned *damaged, GError **error)
{
    g_autoptr(JournalScan) scan = journal_scan_new(folder, since, limit);

    for (Event *event; (event = journal_scan_next(scan, NULL));)
        reader(event, data);
    if (damaged)
        *damaged += journal_scan_damaged(scan);
    if (journal_scan_error(scan))
        g_propagate_error(error, g_error_copy(journal_scan_error(scan)));
    return !journal_scan_error(scan);
}

void journal_follow(Journal *journal, unsigned history, JournalReader *reader, void *data)
{
    EventOrigin origin = journal->scan ? ORIGIN_FOREIGN : ORIGIN_STORED;
    int64_t writer;

    if (!state_has_changed(journal->path, &journal->followed) && journal->scan)
        return;
    if (!journal->scan)
        journal->scan = journal_scan_new(journal->folder, 0, history);
    for (Event *event; (event = journal_scan_next(journal->scan, &writer));) {
        event->origin = origin;
        if (origin == ORIGIN_FOREIGN && writer == journal->writer)
            event_free(event);
        else
            reader(event, data);
    }
}
