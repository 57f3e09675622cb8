// The report as one HTML file.
#pragma once

#include "driver/inspecting/page_data.h"

namespace ingot {

std::string print_page(const PageData& data);

}  // namespace ingot
