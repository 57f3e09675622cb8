// From a model file to a graph.
#pragma once

#include <variant>

#include "ir/graph.h"

namespace ingot {

namespace frontend::custom {
class Library;
}

/// Each axis is a size, or the name of one that --dim gives.
using GivenShape = std::vector<std::variant<int64_t, std::string>>;

struct ReadOptions {
  std::map<std::string, int64_t> dims;       ///< --dim NAME=N
  std::map<std::string, Interval> ranges;    ///< --dim NAME=LO..HI
  std::map<std::string, GivenShape> shapes;  ///< --shape
  /// --items: how many tensors a sequence or optional input holds. Nothing stands for an absent optional.
  std::map<std::string, std::optional<int64_t>> items;
  std::map<std::string, std::string> constants;  ///< --const, as typed: one value, or several between commas
  std::vector<std::string> states;      ///< --state, as typed: only the model can tell which `=` parts the names.
  std::map<std::string, int64_t> hops;  ///< --stream DIM=HOP
  bool whole_signals = false;           ///< With --stream, the examples are whole signals rather than one hop.
  std::optional<int64_t> max_trips;     ///< --max-trips
  std::string signature;                ///< --signature
  std::string network;                  ///< --network
  std::vector<std::string> parameters;  ///< --parameters: paths.
  std::vector<std::string> ops;         ///< --ops: paths.
  std::vector<std::string> grads;       ///< --grad: names of inputs and weights.
  /// Arrays that the model is about to run on, matched by name or, as `arr_0`, `arr_1`, ..., by position. They bind
  /// the sizes that the options leave open, and the inputs that decide an output's shape or axes.
  std::optional<std::vector<NamedTensor>> examples;
  std::shared_ptr<frontend::custom::Library> library;  ///< What the files of --ops define. Null if there are none.
};

/// How far a streamed output reaches along its axis, given whole signals.
struct Reach {
  int64_t length = 0;
  int64_t settled = 0;  ///< Elements from here on depend on how the model pads the end of its signals.
};

struct Model {
  Graph graph;
  std::string hash;                             ///< SHA-256 of the model and its external data, in hexadecimal.
  std::vector<std::string> notes;               ///< For the user: what was bound from the examples.
  std::map<std::string, std::string> input_of;  ///< By the name of each example.
  Names bound;                                  ///< The inputs that became constants with the values of their examples.
  std::vector<Tensor> inputs;  ///< The examples that the inputs other than state take, in order and of the right types.
  std::map<std::string, Reach> reach;  ///< With `whole_signals`, by the output's name.
};

/// Reads ONNX, TFLite, nnabla or IR text. Errors name the file, the node or size, and the flag that mends the fault.
Model read_model(const std::string& path, const ReadOptions& options);

/// As the user would type it: `1x576`.
std::string print_shape(const GivenShape& shape);

/// Reads one serialized ONNX tensor, as found in ONNX's test data.
NamedTensor read_onnx_tensor(const std::string& path);

}  // namespace ingot
