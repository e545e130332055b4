/* What must hold of the product's picture of a fabric. Each aborts if it does not. */
#pragma once

#include "backend/fabric/fabric.h"

/* Whatever it has been told. */
void picture_check_consistent(const Fabric *picture);

/* The front end's copy has missed nothing. */
void picture_check_copy(const Fabric *picture, const Fabric *copy);

/* It shows all that can be reached in the subnet, and nothing else. */
void picture_check_true(const Fabric *picture, const Fabric *subnet);
