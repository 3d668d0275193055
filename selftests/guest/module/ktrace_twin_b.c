// SPDX-License-Identifier: GPL-2.0-only
#define TWIN(name)	twin_b_##name
#define TWIN_FRAME	48

#include "twin.h"
