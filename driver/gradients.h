// What the commands do for --grad.
#pragma once

#include "codegen/gradients.h"
#include "driver/harness.h"
#include "frontend/grad/backward.h"
#include "frontend/read_model.h"
#include "passes/pipeline.h"

namespace ingot {

frontend::Backward backward_of(const Graph& graph, const ReadOptions& read, const PipelineOptions& options);

/// Null without --grad.
std::shared_ptr<const Gradients> plan_gradients(const Graph& graph, const ReadOptions& read,
                                                const PipelineOptions& options);

/// How a harness calls NAME_backward.
EmittedModel backward_model(const EmittedModel& forward, const Gradients& gradients);

/// The arrays that match none of the model's own inputs.
std::vector<NamedTensor> arrays_left_over(const Model& model, std::vector<NamedTensor> arrays);

/// The value of each weight that the caller holds: its array, or else the model's. Removes those arrays.
std::vector<Tensor> take_weights(const Graph& graph, std::vector<NamedTensor>& arrays);

/// The gradient of each output that has one: its array, or else zeros. With no arrays at all they are ones, which is
/// the gradient of the outputs' sum. Throws for an array that is none of them.
std::vector<Tensor> output_gradients(const Gradients& gradients, const std::vector<NamedTensor>& outputs,
                                     const std::vector<NamedTensor>& arrays, std::vector<std::string>& notes);

/// Adds the backward function's report to the forward function's.
std::string join_reports(const std::string& forward, const std::string& backward, int64_t shared_bytes, bool json);

int64_t shared_weight_bytes(const Gradients& gradients, const Program& forward);

}  // namespace ingot
