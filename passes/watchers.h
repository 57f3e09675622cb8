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

/// For a further run of the pipeline, whose dumps must not take the names of the first's.
inline PipelineOptions with_dump_prefix(PipelineOptions options, const std::string& prefix) {
  if (options.dump)
    options.dump = [prefix, dump = options.dump](const std::string& file, const std::string& text) {
      dump(prefix + file, text);
    };
  return options;
}

}  // namespace ingot
