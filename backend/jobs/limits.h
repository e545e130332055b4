#pragma once

#include "backend/fabric/problems/slowed_links.h"
#include "backend/jobs/request.h"

typedef struct {
    Request request;
    Limits *limits; /* the result, which may be taken over */
} LimitsRequest;

/* After discovery: asks the journal which links were slowed or changed on purpose. */
Request *recall_limits_request_new(void);
