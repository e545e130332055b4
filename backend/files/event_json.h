/* An event as a line of the journal. */
#pragma once

#include "backend/fabric/event.h"

/* Without the line end. `writer` tells a process's own lines from others'. */
char *event_to_json(const Event *event, int64_t writer);

/* NULL for a damaged line. All text comes back safe to print. */
Event *event_from_json(const char *line, size_t size, int64_t *writer);

/* How every line from this second on starts at least: lines order by time as text. */
char *event_json_prefix(int64_t time);
