/* The MADs that pass through an open umad device: TIDs, timeouts, retries and delivery. */
#pragma once

#include "contrib/lab/kernel/agents.h"

struct UmadFile {
    Watch *watch;
    const HostPort *device;
    bool is_issm;
    Agent *agents[MAX_AGENTS];
    GHashTable *sends; /* a set of the sends that await a response */
    GQueue backlog;    /* of GBytes that the socket has no room for */
};

void transfers_begin(UmadFile *file);
void transfers_end(UmadFile *file);

void transfers_write(UmadFile *file, const Message *message, int attachment);
/* 0, or -EINVAL if the packet would repeat a pending TID. */
int transfers_check_tid(const UmadFile *file, const Message *message);
/* Forgets the agent's pending sends without a word. */
void transfers_cancel(Agent *agent);

/* False if no agent is there for it. */
bool transfers_receive(LabPort *port, const Packet *packet);

/* The listener gets the responses to TID_OF_LAB. */
void transfers_set_listener(void (*listener)(const Packet *response));
