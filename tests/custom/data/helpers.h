#pragma once

struct Line {
  float slope, offset;
  float at(float x) const { return slope * x + offset; }
};

inline float never_used_in_header(float x) { return -x; }
