// SPDX-License-Identifier: GPL-2.0-only
#define TWIN(name)	twin_a_##name
#define TWIN_FRAME	16

#include "twin.h"
