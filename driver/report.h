// What `inspect` prints.
#pragma once

#include <llvm/Support/JSON.h>

#include "driver/custom.h"
#include "driver/state_report.h"
#include "ir/target.h"
#include "ir/work.h"

namespace ingot {

std::string describe_program(const Program& program, const std::vector<LikelyState>& likely, const Target& target,
                             const Library* library, bool json);

std::string print_json(const llvm::json::Value& value);
const char* kind_of(const Program& program, const Kernel& kernel);
bool is_in_place(const Program& program, const Kernel& kernel);
llvm::json::Object kernel_as_json(const Program& program, const Kernel& kernel);
void add_work_as_json(const Work& work, llvm::json::Object& entry);

}  // namespace ingot
