// Stands in for the toolkit's header while Clang reads a file.
#pragma once

#include <cuda_fp16.h>

INGOT_HALF_TYPE(__nv_bfloat16, bfloat16)
