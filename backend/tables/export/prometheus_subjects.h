/* What the series of one subnet are about, and their labels. */
#pragma once

#include "backend/subnet/health.h"
#include "backend/tables/export/export.h"

/* Labels are the same for each metric of a subject, and so are made once. */
typedef struct {
    const void *row;
    const char *labels; /* without the braces */
} Subject;

typedef enum {
    OF_PORTS,
    OF_LINKS,
    OF_NODES,
    OF_MANAGERS,
    OF_HOSTS,
    OF_PROBLEMS,
    SUBJECT_KINDS
} SubjectKind;

typedef struct {
    Subnet *subnet;
    const char *name;         /* may be NULL */
    const Problems *problems; /* NULL if there is no picture to export */
    GArray *of[SUBJECT_KINDS];
    GStringChunk *texts;
} Subjects;

void subjects_init(Subjects *subjects, Subnet *subnet, const MetricsChoice *choice);
void subjects_clear(Subjects *subjects);

/* Empties the text, and puts in the label that all of the subnet's series have, if any. */
GString *labels_begin(GString *labels, const Subjects *subjects);

/* Adds nothing for NULL. */
void label_add(GString *labels, const char *name, const char *value);

/* A new array of Column, each named for its label, from "psid,version=firmware". */
GArray *label_columns(const Table *table, const char *names);
void labels_add_cells(GString *labels, const GArray *columns, const void *row, Subnet *subnet);

/* The series about each subnet as a whole. */
void prometheus_write_totals(FILE *out, const Subjects *subnets, unsigned count);
