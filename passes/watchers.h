// More than one may want to see the IR after every pass.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// It is called after those that are there already.
inline void add_watcher(PipelineOptions& options, const decltype(PipelineOptions::watch)& watcher) {
  options.watch = [watcher, earlier = options.watch](const char* pass, const Graph* graph, const Program* program) {
    if (earlier) earlier(pass, graph, program);
    watcher(pass, graph, program);
  };
}

}  // namespace ingot
