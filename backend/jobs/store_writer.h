/* Finds the subnet's state folder, adds what its store remembers to the picture, and keeps the
 * store up to date. All that touches the store runs beside the worker, which never waits for it. */
#pragma once

#include "backend/jobs/engine.h"

/* As a discovery begins: reads meanwhile what the store that it will probably need remembers. */
void store_writer_read_ahead(Engine *engine);

/* For the end of discovery. `done` is called once gone nodes are in the picture.
 * `read_since` is when discovery began, in Unix microseconds. */
void store_writer_start(Engine *engine, int64_t read_since, void (*done)(void *data), void *data);

/* For a picture that came from the store in this folder, and is only a part of the fabric. */
void store_writer_use_folder(Engine *engine, const char *folder);

/* Of such a picture, nothing is written back unless asked: a host's link, or all records read. */
void store_writer_save_link(Engine *engine, Port *port);
void store_writer_save_records(Engine *engine);

/* This subnet's state folder; NULL before discovery has ended, or if it cannot be made. */
const char *engine_state_dir(Engine *engine, GError **error);

/* The name that it was given, interned; or NULL. */
const char *engine_fabric_name(Engine *engine);
