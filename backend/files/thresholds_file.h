/* infiniband-diags' file of error thresholds: lines such as SymbolErrorCounter=10. */
#pragma once

#include "backend/fabric/problems/diagnosis.h"

#define THRESHOLDS_PATH "/etc/infiniband-diags/error_thresholds"

/* A bad line is skipped, and a new message about it added to `warnings`. */
bool thresholds_read(const char *path, Thresholds *thresholds, GPtrArray *warnings, GError **error);
