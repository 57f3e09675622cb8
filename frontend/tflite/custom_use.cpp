#include "frontend/tflite/custom_use.h"

#include <flatbuffers/reflection.h>

#include "frontend/tflite/custom_options.h"
#include "frontend/tflite/quantized.h"
#include "reflected/tflite_bfbs_generated.h"

namespace ingot::frontend::tflite {
namespace {

using namespace custom;

// They go by the names of the fields in tflite.fbs.
void add_built_in_options(const OperatorDef& op, Use& use) {
  const reflection::Schema& schema = *reflection::GetSchema(flat::FileBinarySchema::data());
  const char* kind = flat::EnumNameOptions(op.entry->options_type());
  const reflection::Object* table = schema.objects()->LookupByKey(cat("ingot.flat.", kind).c_str());
  if (table == nullptr || op.entry->options() == nullptr) return;
  const auto& given = *static_cast<const flatbuffers::Table*>(op.entry->options());
  for (const reflection::Field* field : *table->fields()) {
    const reflection::BaseType type = field->type()->base_type();
    if (field->deprecated() || !flatbuffers::IsScalar(type)) continue;
    const bool is_stated = given.CheckField(field->offset()), is_real = flatbuffers::IsFloat(type);
    const Setting usual = is_real ? real_number(field->default_real()) : number(field->default_integer());
    const Setting value = !is_stated ? usual
                          : is_real  ? real_number(flatbuffers::GetAnyFieldF(given, *field))
                                     : number(flatbuffers::GetAnyFieldI(given, *field));
    use.attributes[field->name()->str()] = value;
    if (value == usual || field->name()->str() == "bias_type") use.optional.insert(field->name()->str());
  }
}

// Options that are no FlexBuffers map are a C structure, as MediaPipe's are, or the like.
void add_custom_options(const OperatorDef& op, Use& use) {
  const llvm::StringRef bytes = op.custom_options;
  if (const std::optional<Settings> named = named_options(op)) {
    use.attributes = *named;
  } else {
    const DType unit = bytes.size() % 4 == 0 ? DType::I32 : DType::U8;
    use.attributes["options"] = Tensor::from_bytes(unit, {std::ssize(bytes) / size_of(unit)}, bytes);
  }
}

void offer_quantization(const TensorDef& tensor, const std::string& prefix, Use& use) {
  if (!tensor.is_quantized()) return;
  const bool is_one = tensor.scales.size() == 1;
  use.offer(prefix + "_scale",
            is_one ? real_number(tensor.scales[0]) : reals({tensor.scales.begin(), tensor.scales.end()}));
  use.offer(prefix + "_zero_point", is_one ? number(tensor.zero_points[0]) : Tensor::of_ints(tensor.zero_points));
}

// What a fixed-point routine needs to finish its sums, for each channel, as the built-in does.
void offer_requantization(const Call& call, Use& use) {
  const TensorDef &weights = call.input(1), &result = call.output();
  if (!call.is_quantized() || !weights.is_quantized() || !result.is_quantized()) return;
  Ints fractions, shifts;
  for (int64_t channel = 0; channel < use.results.at(0).shape.back().constant(); ++channel) {
    const double product =
        scale_of(call.input(0)) * weights.quantization(weights.scales.size() > 1 ? channel : 0).scale;
    const Multiplier factor = multiplier_of(product / scale_of(result));
    fractions.push_back(factor.fraction);
    shifts.push_back(factor.shift);
  }
  use.offer("multipliers", Tensor::of_ints(fractions));
  use.offer("shifts", Tensor::of_ints(shifts));
  use.offer("activation", number(0));
  const Fused activation = fused(static_cast<int>(std::get<Tensor>(use.attributes.at("activation")).as_int()));
  const Interval range = code_range(result, activation), limits = limits_of(result.dtype);
  use.optional.insert("activation");
  use.offer("lowest", number(range.lo));
  use.offer("highest", number(range.hi));
  if (range.lo != limits.lo) use.optional.erase("lowest");
  if (range.hi != limits.hi) use.optional.erase("highest");
}

Use use_of(const Call& call) {
  const OperatorDef& op = call.op;
  Use use{.op = op.type, .outputs = op.outputs.size()};
  op.is_custom ? add_custom_options(op, use) : add_built_in_options(op, use);
  for (size_t k = 0; k < call.count(); ++k) {
    use.inputs.push_back(call.has(k) ? call[k].value() : nullptr);
    if (call.has(k)) offer_quantization(call.input(k), cat("input", k), use);
  }
  bool are_stated = !call.importer.resized;
  for (size_t k = 0; k < use.outputs; ++k) {
    const TensorDef& output = call.output(k);
    offer_quantization(output, cat("output", k), use);
    use.results.push_back({output.dtype, to_shape(output.shape)});
    are_stated &= !output.shape.empty() && output.open_axes.empty();
  }
  if (!are_stated) use.results.clear();
  return use;
}

}  // namespace

Results apply_custom(const Call& call, const Operator* built_in, Library& library) {
  const auto own = [&](Use& use) {
    const Results results = (*built_in)(call);
    require(results.goes_on == nullptr, "it may end the call, and so cannot be replaced");
    Values made;
    for (const Datum& datum : results.data) made.push_back(tensor_in(datum));
    made.resize(std::min(made.size(), use.outputs));
    use.results = types_of(made);
    if (Names{"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"}.contains(use.op)) offer_requantization(call, use);
    return made;
  };
  const Values made = library.apply(call.builder(), use_of(call), built_in != nullptr ? BuiltIn(own) : nullptr);
  return Data(made.begin(), made.end());
}

}  // namespace ingot::frontend::tflite
