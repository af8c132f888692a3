/* Written by tools/uapi from the headers of Linux 7.2. */
#pragma once

#include "decode/uapi.h"

/* clang-format off */
#define UAPI_BLKPG_ADD_PARTITION 1
#define UAPI_BLKPG_DEL_PARTITION 2
#define UAPI_BLKPG_RESIZE_PARTITION 3
