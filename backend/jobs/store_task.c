#include "backend/jobs/store_task.h"

#include "backend/fabric/event.h"
#include "backend/store/history.h"
#include "backend/store/other_runs.h"
#include "backend/store/store.h"

#include <malloc.h>

void store_task_clear(StoreTask *task)
{
    g_free(task->root);
    g_free(task->folder);
    g_clear_pointer(&task->sketch, subnet_sketch_free);
    remembered_free(task->remembered);
    g_clear_error(&task->folder_error);
    g_clear_pointer(&task->events, g_ptr_array_unref);
    store_update_free(task->update);
    unwatched_free(task->unwatched);
    g_clear_pointer(&task->changed, g_array_unref);
    g_clear_error(&task->error);
    g_free(task->damage);
    *task = (StoreTask){0};
}

static void read_store(StoreTask *task, Database *database)
{
    task->remembered = remembered_read(database, task->remembered);
    task->known_row = changes_last_row_before(database, task->read_since);
}

static void write_picture(StoreTask *task, Database *database, int64_t now)
{
    /* A store that has been begun anew meanwhile needs all of the picture. */
    task->is_whole |= store_fresh_since(database) != 0;
    if (!task->is_whole)
        return;
    if (!task->look.row || g_get_real_time() - task->made_at > LONGEST_PAUSE)
        task->look = (Look){.began = now};
    task->look.ended = now;
    if (task->is_part)
        return store_update_write(database, task->update, &task->look);

    task->known_row = MIN(task->known_row, changes_last_row(database));
    task->changed = changes_places_after(database, task->known_row);
    task->is_stale =
        !store_update_write_unless_stale(database, task->update, &task->look, task->known_row);
    task->known_row = changes_last_row(database);
    if (task->is_stale || !task->is_watched)
        return;
    if (task->watch_lock)
        task->unwatched = unwatched_read(database, task->folder, task->watch_lock);
    store_set_watched_until(database, now);
}

static void use_in_turn(StoreTask *task, Database *database)
{
    int64_t now = store_next_time(database);

    if (task->closing.row)
        look_close(database, &task->closing, task->closing.ended);
    if (task->update)
        write_picture(task, database, now);
    if (task->update && !task->is_part)
        history_prune(database, now, task->history_days,
                      task->history_megabytes * INT64_C(1000000));
    if (task->request) {
        task->events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
        task->request->use(task->request, database, now, task->events);
    }
}

/* False if the store was damaged, and has been set aside. */
static bool use_store(StoreTask *task, void (*use)(StoreTask *task, Database *database))
{
    g_clear_error(&task->error);

    Database *database = store_open_or_create(task->folder, &task->error);
    database_begin(database,
                   task->update || task->closing.row || (task->request && task->request->writes));
    use(task, database);
    database_end(database, task->error ? NULL : &task->error);

    bool is_damaged = database_is_damaged(database);
    database_close(database);
    if (is_damaged && !task->damage)
        task->damage = store_set_aside(task->folder, task->error);
    return !is_damaged;
}

/* Whatever is wrong with the store, the reading that follows will say. */
static void read_ahead(StoreTask *task)
{
    task->folder = subnet_folder_last_used(task->root, task->local_port);
    if (!task->folder)
        return;

    g_autoptr(Database) database = store_open(task->folder);
    database_begin(database, false);
    task->remembered = remembered_read(database, NULL);
    if (!database_end(database, NULL))
        g_clear_pointer(&task->remembered, remembered_free);
}

void store_task_run(StoreTask *task)
{
    if (task->local_port)
        return read_ahead(task);
    if (!task->sketch) {
        bool is_first = task->is_whole && task->is_watched && task->watch_lock;

        use_store(task, use_in_turn);
        /* SQLite has held all that it wrote, and this thread's heap serves no other. */
        if (is_first)
            malloc_trim(0);
        return;
    }

    g_autofree char *guessed = task->folder;
    task->folder = subnet_folder_open(task->root, task->sketch, &task->folder_error);
    if (g_strcmp0(guessed, task->folder))
        g_clear_pointer(&task->remembered, remembered_free);
    if (!task->folder)
        return;
    if (!use_store(task, read_store)) {
        g_free(subnet_folder_open(task->root, task->sketch, NULL));
        use_store(task, read_store);
    }
    subnet_folder_find_foreign(task->root, task->folder, task->remembered);
}
