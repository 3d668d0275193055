// SPDX-License-Identifier: GPL-2.0-only
#include "guard.h"

DEFINE_PER_CPU(unsigned int, hit_guard);
