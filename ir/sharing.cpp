#include "ir/sharing.h"

namespace ingot {

std::vector<Axis> shared_axes(const Kernel& kernel) {
  std::vector<Axis> axes = kernel.stages.empty() ? kernel.axes : kernel.blocks;
  axes.resize(kernel.sharing ? kernel.sharing->depth : 0);
  const Schedule& schedule = kernel.schedule;
  for (Axis& axis : axes) {
    axis.extent = max(axis.extent, 0);
    if (axis.name == schedule.vector_axis && !axis.extent.is_constant())
      axis.extent = ceil_div(axis.extent, schedule.lanes) * schedule.lanes;
  }
  return axes;
}

std::string print_sharing(const Kernel& kernel) {
  const std::vector<Axis> axes = shared_axes(kernel);
  return axes.empty() ? "" : cat(" shared along ", join(axes, ", ", std::mem_fn(&Axis::name)));
}

}  // namespace ingot
