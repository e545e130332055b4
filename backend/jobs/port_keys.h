/* Which key goes into a MAD. A wrong one counts as a violation, and sends the SM a trap. */
#pragma once

#include "backend/files/key_files.h"
#include "backend/jobs/engine.h"

/* For the agent that answers for `port`, or with NULL for the local port's. 0 if none is known. */
uint64_t port_key(const Engine *engine, KeyClass class, const Port *port);

/* Whether each port has an M_Key of its own, so that there is none to try on one not listed. */
bool m_keys_are_per_port(const Engine *engine);

/* Whether that is so, and this port is not listed. */
bool m_key_is_missing(const Engine *engine, const Port *port);

/* For whatever is behind `port`, which may want its key before it gives its GUID. False if the key
 * is missing. */
bool m_key_behind(const Engine *engine, const Port *port, uint64_t *key);
