/* Turns what surveys find into events: one event for each incident. */
#pragma once

#include "backend/jobs/engine.h"

/* Until this is called, changes are not logged. */
void event_builder_start(Engine *engine);

/* The link is about to change because somebody asked: its event adds `cause`
 * ("disabled by root"), and does not count it as a flap. `drain` is the incident of the drain or
 * undrain that it is part of, or 0. */
void event_builder_expect(Engine *engine, const Port *port, const char *cause, int64_t drain);

/* Another ibconsole has logged this, so we need not. */
void event_builder_note_foreign(Engine *engine, const Event *event);

/* For an event that was in the journal when we started, whose traps may still come. True if it may
 * be newer than our picture, and so must be treated as a new event. */
bool event_builder_recall(Engine *engine, const Event *event);

/* The recent incident that involved this node, or 0. */
int64_t event_builder_incident_of(Engine *engine, const Node *node);

/* The present switches with an incident in the last minutes, latest first. */
GPtrArray *event_builder_troubled_switches(Engine *engine);

/* The rest is for the explorer. */

/* Why a survey runs. Its address stands for the survey. */
typedef struct {
    int trap;
    unsigned reports;
    Node *node; /* that sent the trap */
} Trigger;

/* To be called before the change. */
void event_builder_note_port(Engine *engine, const Trigger *trigger, Port *port);
void event_builder_note_node(Engine *engine, const Trigger *trigger, Node *node);

/* Whether anything has been noted that is not reported yet. */
bool event_builder_has_notes(Engine *engine);

/* The survey has ended, so what it changed is logged. */
void event_builder_report(Engine *engine, const Trigger *trigger);
