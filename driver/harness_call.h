// One call's tensors, as the bytes that the harness's program reads and writes.
#pragma once

#include "ir/program.h"

namespace ingot {

/// One argument of NAME_run. The harness holds each in a buffer.
struct RunParameter {
  const Size* size = nullptr;
  const Buffer* input = nullptr;
  const Buffer* output = nullptr;  ///< A pair that is in place has both.
  const Buffer* shape_of = nullptr;

  const Buffer* tensor() const { return input != nullptr ? input : output; }
  DType dtype() const { return tensor() != nullptr ? tensor()->type.dtype : DType::I64; }
};

std::vector<RunParameter> parameters_of(const Program& program);

/// The run-time sizes that the inputs have. Throws if they do not fit the program.
Bindings sizes_of(const Program& program, const std::vector<Tensor>& inputs);

std::string pack_number(uint64_t number);

/// The buffers of one call. Each has its exact length, or the largest if that depends on data.
class HarnessCall {
 public:
  HarnessCall(const Program& program, const std::vector<Tensor>& inputs);

  std::string pack() const;
  std::vector<Type> buffers() const;
  /// Takes this call's bytes off the front.
  std::vector<NamedTensor> unpack(llvm::StringRef& bytes) const;

 private:
  Type type_of(const Buffer& buffer) const;
  size_t length_of(const RunParameter& parameter) const;

  const Program& program_;
  std::vector<RunParameter> parameters_;
  Bindings sizes_;
  std::vector<Tensor> given_;  ///< For the first parameters.
};

}  // namespace ingot
