/* Looks up the names in a cabling plan. */
#pragma once

#include "backend/fabric/problems/cabling/diff.h"

/* The plan as a fabric, whose nodes have the GUIDs of those in `actual` that they name. The others
 * have a GUID below PLAN_GUIDS. It is returned even with an error, which is about the first row
 * that had to be left out. */
Fabric *plan_as_fabric(const Expected *expected, const Fabric *actual, GError **error);

#define PLAN_GUIDS (1U << 24)
