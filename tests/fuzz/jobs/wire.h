/* Is linked in place of backend/mad/device.c and of the clock, which only moves while the product
 * waits. It spoils the subnet's answers, and aborts if anything is sent that could change it. */
#pragma once

#include "backend/fabric/fabric.h"

typedef enum {
    FAULT_LOSE,
    FAULT_LATE,    /* by `value` times 20 ms */
    FAULT_TWICE,   /* the copy has the patch */
    FAULT_SHORT,   /* cut to `value` bytes */
    FAULT_PATCH,   /* the byte `at` becomes `value` */
    FAULT_UNSENT,  /* the kernel refuses the request */
    FAULT_NO_WORD, /* nothing comes back, not even a timeout */
    FAULT_KINDS,
} FaultKind;

/* Any bytes make one. */
typedef struct {
    uint8_t kind;
    uint8_t node;      /* as for subnet_node(); from 128, any */
    uint8_t attribute; /* its lower byte; from 248, any */
    uint8_t times;     /* from 128, all but every nth, for ever */
    uint8_t at, value;
} Fault;

/* Borrows the subnet until the device is closed. */
void wire_connect(const Fabric *subnet);

/* The one Set that may be asked for. */
void wire_allow_subscribing(void);

void wire_add_fault(Fault fault);
void wire_set_adapter(bool is_there, unsigned sm_lid, bool is_limited);
/* No faults, and the adapter as it was at first. */
void wire_mend(void);

/* A Report of the 80 bytes of a notice. */
void wire_report(const uint8_t *notice, unsigned id);

unsigned wire_sent(void);
