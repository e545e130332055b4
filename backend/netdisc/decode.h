/* Adds the child's output to an empty fabric, a slice at a time. */
#pragma once

#include "backend/fabric/fabric.h"

typedef struct Decoder Decoder;

/* It borrows `output`. `read_at` is for the nodes' facts. */
Decoder *decoder_new(const char *output, size_t size, bool fdr10_was_asked, uint32_t read_at);
void decoder_free(Decoder *decoder);

/* False if the output makes no sense. */
bool decoder_advance(Decoder *decoder, Fabric *fabric);
bool decoder_is_done(const Decoder *decoder);
