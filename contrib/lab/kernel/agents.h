/* Who gets which MADs on a port. */
#pragma once

#include "contrib/lab/channel.h"
#include "contrib/lab/hardware/network.h"
#include "contrib/lab/kernel/host.h"

/* In the top half of a TID: the lab itself asked. No agent has this one. */
#define TID_OF_LAB (TID_OF_PROGRAM - 1)

typedef struct UmadFile UmadFile;

typedef struct {
    UmadFile *file;
    unsigned id; /* within its file */
    const LabPort *port;
    uint32_t high_tid;
    uint8_t qp;
    bool has_rmpp;

    /* The unsolicited MADs that it has claimed. */
    uint8_t class, version;
    uint64_t methods[2];
} Agent;

/* 0, or the errno that the kernel would give. */
int agents_register(const HostPort *device, const struct ib_user_mad_reg_req *request,
                    Agent **agent);
void agents_unregister(Agent *agent);

/* For a response, the agent that its TID names; else the one that has claimed its method. */
const Agent *agents_find(const LabPort *port, const uint8_t *mad);
