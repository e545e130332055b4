/* The state machine of a link's two ports. */
#pragma once

#include "contrib/lab/hardware/hardware.h"

/* Starts at 0, when links come up at once. */
void link_set_training_time(gint64 microseconds);
bool link_any_training(void);

/* First unplugs whatever is in either port. */
void link_plug(LabPort *a, LabPort *b);
void link_unplug(LabPort *port);

/* Takes the link down. It returns at the best rate left, if there is one and both ends want to. */
void link_retrain(LabPort *port);

void link_disable(LabPort *port);
/* Bounces a link that is up. */
void link_enable(LabPort *port);

/* To Armed or Active. False unless the port is in the state before that. */
bool link_advance(LabPort *port, PortState state);

/* A node comes on with nothing set. */
void link_power(LabNode *node, bool on);
