#include "backend/store/state.h"

#include "backend/fabric/error.h"
#include "backend/files/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#define SYSTEM_ROOT "/var/lib/ibconsole"
#define LOCK_WAIT (2 * G_TIME_SPAN_SECOND)

bool state_fail(GError **error, const char *action, const char *path)
{
    const char *cause = g_strerror(errno);

    return error_set(error, ERROR_REFUSED, "cannot %s %s: %s", action, path, cause);
}

static bool can_write_system_root(void)
{
    return access(SYSTEM_ROOT, W_OK | X_OK) == 0 ||
           (errno == ENOENT && access("/var/lib", W_OK) == 0);
}

char *state_user_root(void)
{
    const char *home = g_getenv("XDG_STATE_HOME");

    if (home && g_path_is_absolute(home))
        return g_build_filename(home, "ibconsole", NULL);
    return g_build_filename(g_get_home_dir(), ".local", "state", "ibconsole", NULL);
}

char *state_root(const char *chosen)
{
    const char *from_environment = g_getenv("IBCONSOLE_STATE_DIR");

    if (chosen)
        return g_strdup(chosen);
    if (from_environment && *from_environment)
        return g_strdup(from_environment);
    return can_write_system_root() ? g_strdup(SYSTEM_ROOT) : state_user_root();
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *state_subnets(const char *root)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(root, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, SUBNET_FOLDER_PREFIX))
            g_ptr_array_add(folders, g_build_filename(root, name, NULL));
    g_ptr_array_sort(folders, by_text);
    return folders;
}

/* A site shares state among its admins by making the root group-writable and setgid. What is made
 * inside follows its folder in that, whatever the umask. */
static mode_t shared_bits(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;

    if (stat(folder, &status) < 0 || !(status.st_mode & S_ISGID) || status.st_mode & S_IWOTH)
        return 0;
    return status.st_mode & (S_IRWXG | S_ISGID);
}

static mode_t file_mode(const char *path)
{
    return 0600 | (shared_bits(path) & 0060);
}

bool state_make_folder(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    if (g_mkdir_with_parents(path, 0700) < 0)
        return state_fail(error, "create", path);
    chmod(path, 0700 | shared_bits(path));
    return true;
}

int state_open(const char *path, int flags, GError **error)
{
    /* Root must not be led elsewhere by a link that another admin has put in a shared folder. */
    int safely = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, (flags & ~O_CREAT) | safely);

    if (fd < 0 && errno == ENOENT && flags & O_CREAT) {
        fd = open(path, flags | safely, 0600);
        if (fd >= 0)
            fchmod(fd, file_mode(path));
    }
    if (fd < 0)
        state_fail(error, "open", path);
    return fd;
}

bool state_has_changed(const char *path, struct stat *stamp)
{
    const struct stat old = *stamp;

    if (stat(path, stamp) != 0)
        *stamp = (struct stat){0};
    return stamp->st_ino != old.st_ino || stamp->st_size != old.st_size ||
           stamp->st_ctim.tv_sec != old.st_ctim.tv_sec ||
           stamp->st_ctim.tv_nsec != old.st_ctim.tv_nsec;
}

void state_sync_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static void put_text(FILE *out, const void *text)
{
    fputs(text, out);
}

bool state_write(const char *path, const char *text, GError **error)
{
    const struct stat like = {.st_mode = file_mode(path), .st_uid = -1, .st_gid = -1};

    errno = file_replace(path, &like, put_text, text);
    if (errno)
        return state_fail(error, "write", path);
    state_sync_folder(path);
    return true;
}

int state_try_lock(const char *path, GError **error)
{
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
    int fd = state_open(lock_path, O_RDWR | O_CREAT, error);

    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    if (errno != EWOULDBLOCK)
        state_fail(error, "lock", lock_path);
    close(fd);
    return -1;
}

int state_lock(const char *path, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + LOCK_WAIT;
    GError *failure = NULL;
    int fd;

    while ((fd = state_try_lock(path, &failure)) < 0 && !failure &&
           g_get_monotonic_time() < deadline)
        g_usleep(2000);
    if (failure)
        g_propagate_error(error, failure);
    else if (fd < 0)
        error_set(error, ERROR_REFUSED, "another ibconsole keeps %s locked: is it suspended?",
                  path);
    return fd;
}
