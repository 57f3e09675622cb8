// Stands in for the toolkit's header while Clang reads a file.
#pragma once

#include <stddef.h>

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue };
typedef struct CUstream_st* cudaStream_t;
