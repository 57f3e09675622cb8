// Files know builtin operators by number, and people by name.
#pragma once

#include <string>

namespace ingot::frontend::tflite {

std::string builtin_name(int number);

}  // namespace ingot::frontend::tflite
