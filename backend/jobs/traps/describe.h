/* A notice in plain words. */
#pragma once

#include "backend/fabric/event.h"
#include "backend/mad/notice.h"

enum {
    TRAP_IN_SERVICE = 64,
    TRAP_OUT_OF_SERVICE,
    TRAP_GROUP_CREATED,
    TRAP_GROUP_DELETED,
    TRAP_UNPATH,
    TRAP_REPATH,
    TRAP_LINK_INTEGRITY = 129,
    TRAP_BUFFER_OVERRUN,
    TRAP_FLOW_WATCHDOG,
    TRAP_LOCAL_CHANGE = 144,
    TRAP_SYSTEM_GUID,
    TRAP_BAD_M_KEY = 256,
    TRAP_BAD_P_KEY,
    TRAP_BAD_Q_KEY,
    TRAP_SWITCH_BAD_P_KEY,
};

/* What trap 144 says has changed, beside the capabilities. */
enum { CHANGED_DESCRIPTION = 1, CHANGED_WIDTHS = 2, CHANGED_SPEEDS = 4 };
unsigned notice_changes(const Notice *notice);

/* The generic trap's number, else NO_TRAP. */
int notice_trap(const Notice *notice);

/* Zeroes what is undefined or secret, so that notices which say the same are the same bytes. */
void notice_normalize(Notice *notice);

/* The port that it is about, even one that is gone; NULL if that is unknown. */
Port *notice_subject(const Notice *notice, const Fabric *fabric);

Event *notice_describe(const Notice *notice, const Fabric *fabric);
