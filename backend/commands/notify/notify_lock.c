/* The lock is a flock on a file. If its owner is suspended, the file is replaced by a new one. */
#include "backend/commands/notify/notify_lock.h"

#include "backend/store/state.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What the file holds. */
typedef struct {
    int64_t done_until; /* the time of the latest event, which the next holder must not repeat */
    int64_t holder;     /* its process ID */
} Record;

void notify_lock_release(NotifyLock *notify_lock)
{
    if (notify_lock->is_ours)
        close(notify_lock->fd);
    *notify_lock = (NotifyLock){0};
}

static Record read_record(const char *path)
{
    g_autofree char *bytes = NULL;
    Record record = {0};
    size_t size;

    if (g_file_get_contents(path, &bytes, &size, NULL) && size == sizeof record)
        memcpy(&record, bytes, size);
    return record;
}

static bool is_suspended(int64_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", (int)process), *status = NULL;

    return g_file_get_contents(path, &status, NULL, NULL) && strstr(status, "\nState:\tT");
}

/* False if another ibconsole has the lock. Without a state folder it is true: better to notify
 * twice than never. */
static bool take_lock(NotifyLock *notify_lock, Session *session, const char *job)
{
    const FabricStatus *status = &session->present->fabric->status;
    g_autofree char *root = state_root(session->settings.state_dir);
    g_autofree char *path =
        g_strdup_printf("%s/notify-%016" PRIx64 "-%08x", root, status->port_guid, g_str_hash(job));
    g_autofree char *lock = g_strconcat(path, ".lock", NULL);
    g_autoptr(GError) error = NULL;
    int fd = state_try_lock(path, &error);
    Record record = read_record(lock);

    if (fd < 0 && !error && is_suspended(record.holder)) {
        if (unlink(lock))
            return true;
        fd = state_try_lock(path, &error);
    }
    if (fd < 0)
        return error != NULL;
    *notify_lock =
        (NotifyLock){true, fd, record.done_until <= g_get_real_time() ? record.done_until : 0};
    return true;
}

static bool was_taken_over(const NotifyLock *notify_lock)
{
    struct stat file;

    return notify_lock->is_ours && !fstat(notify_lock->fd, &file) && !file.st_nlink;
}

bool notify_lock_claim(NotifyLock *notify_lock, Session *session, const char *job,
                       const Event *event)
{
    if (was_taken_over(notify_lock))
        notify_lock_release(notify_lock);
    if (!notify_lock->is_ours && !take_lock(notify_lock, session, job))
        return false;

    Record record = {MAX(event->time, notify_lock->done_until), getpid()};
    /* A full disk only brings back the small chance of a repeat. */
    if (notify_lock->is_ours)
        (void)!pwrite(notify_lock->fd, &record, sizeof record, 0);
    return event->time > notify_lock->done_until;
}
