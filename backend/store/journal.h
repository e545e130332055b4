/* The journal: a subnet's events as JSON Lines, shared by every ibconsole on the machine. */
#pragma once

#include "backend/fabric/event.h"

typedef struct Journal Journal;

/* `folder` is a subnet's state folder. Nothing is opened until it is needed. */
Journal *journal_new(const char *folder, unsigned rotate_at);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* Writes the whole line or none of it. */
bool journal_append(Journal *journal, const Event *event, GError **error);

/* A descriptor of the file that has the last line. journal_sync() waits until that is on disk and
 * closes it, and may run on another thread. */
int journal_dup(const Journal *journal);
bool journal_sync(const Journal *journal, int fd, GError **error);

/* Takes over the event. */
typedef void JournalReader(Event *event, void *data);

/* The first call gives the last `history` stored events (with 0, all), later ones what others have
 * added. */
void journal_follow(Journal *journal, unsigned history, JournalReader *reader, void *data);

/* Every stored event from `since` (Unix microseconds) on, oldest first, but only the last `limit`
 * unless that is 0. A missing journal is empty. Damaged lines are skipped and counted. */
bool journal_read(const char *folder, int64_t since, unsigned limit, JournalReader *reader,
                  void *data, unsigned *damaged, GError **error);
