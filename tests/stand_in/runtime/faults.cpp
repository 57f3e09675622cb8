// How the stand-in and the sanitizers report.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "internal.h"

void stand_in::fault(const char* format, ...) {
  fputs(whereabouts().c_str(), stderr);
  va_list values;
  va_start(values, format);
  vfprintf(stderr, format, values);
  va_end(values);
  fputc('\n', stderr);
  _Exit(1);
}

extern "C" {

// ASan's stacks for locals that outlive their frames know nothing of fibers, and its search for leaks is slow.
const char* __asan_default_options() { return "detect_stack_use_after_return=0:detect_leaks=0:print_legend=0"; }

void __asan_on_error() { fputs(stand_in::whereabouts().c_str(), stderr); }

void __ubsan_on_report() { __asan_on_error(); }
}
