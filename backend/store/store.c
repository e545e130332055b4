#include "backend/store/store.h"

#include "backend/fabric/error.h"
#include "backend/store/migration.h"
#include "backend/store/remembered.h"
#include "backend/store/state.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static char *store_path(const char *folder)
{
    return g_build_filename(folder, "fabric.db", NULL);
}

static bool is_there(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

Database *store_open(const char *folder)
{
    g_autofree char *path = store_path(folder);

    return database_open(path);
}

bool store_exists(const char *folder)
{
    g_autofree char *path = store_path(folder);

    return is_there(path) || migration_is_due(folder);
}

bool store_check_begun(const char *folder, GError **error)
{
    g_autofree char *path = store_path(folder);

    return is_there(path) ||
           error_set(error, ERROR_FABRIC,
                     "%s has no history yet: it begins when the fabric is next read", folder);
}

static bool fill(Database *database, const char *folder, GError **error)
{
    database_begin(database, true);
    migration_write(database, folder);
    return database_end(database, error);
}

/* A journal that is left behind would be taken for the next file's. */
static void move_with_journal(const char *path, const char *new_path)
{
    g_autofree char *journal = g_strconcat(path, "-journal", NULL);

    unlink(journal);
    if (new_path)
        rename(path, new_path);
    else
        unlink(path);
}

/* Under another name first, so that an empty store is always a damaged one. */
static bool create(const char *folder, const char *path, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".new", NULL);

    move_with_journal(draft, NULL);
    move_with_journal(path, NULL);

    int fd = state_open(draft, O_WRONLY | O_CREAT, error);
    if (fd < 0)
        return false;
    close(fd);

    Database *database = database_create(draft);
    bool is_made = fill(database, folder, error);
    database_close(database);
    if (!is_made || (rename(draft, path) && !state_fail(error, "create", path))) {
        move_with_journal(draft, NULL);
        return false;
    }
    state_sync_folder(path);
    migration_remove_files(folder);
    return true;
}

Database *store_open_or_create(const char *folder, GError **error)
{
    g_autofree char *path = store_path(folder);

    if (is_there(path))
        return store_open(folder);

    int lock = state_lock(path, error);
    bool exists = lock >= 0 && (is_there(path) || create(folder, path, error));
    if (lock >= 0)
        close(lock);
    if (exists)
        return store_open(folder);

    Database *database = database_create(":memory:");
    fill(database, folder, NULL);
    return database;
}

static bool is_damaged(const char *folder)
{
    g_autoptr(Database) database = store_open(folder);

    database_begin(database, false);
    remembered_free(remembered_read(database, NULL));
    database_check_pages(database);
    database_end(database, NULL);
    return database_is_damaged(database);
}

char *store_set_aside(const char *folder, const GError *damage)
{
    g_autofree char *path = store_path(folder);
    g_autofree char *new_path =
        g_strdup_printf("%s.damaged-%" G_GINT64_FORMAT, path, g_get_real_time());
    int lock = state_lock(path, NULL);

    if (lock >= 0 && is_damaged(folder))
        move_with_journal(path, new_path);
    if (lock >= 0)
        close(lock);
    if (!is_there(new_path))
        return g_strdup(damage->message);
    return g_strdup_printf("%s. It is now %s, and a new one is begun: nodes that went before now "
                           "will not be missed",
                           damage->message, new_path);
}
