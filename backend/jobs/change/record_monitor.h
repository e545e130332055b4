#pragma once

#include "backend/fabric/fabric.h"

/* Whether the port records in this folder have something to report, such as an overdue change.
 * The record monitor reports it only after a full discovery. */
bool records_have_news(const Fabric *fabric, const char *folder);
