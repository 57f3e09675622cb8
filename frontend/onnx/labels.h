// Strings exist only as labels: an i64 tensor of positions in a table that is known at compile time.
#pragma once

#include "frontend/onnx/importer.h"

namespace ingot::frontend {

/// A copy of x that carries the labels.
Value with_labels(Importer& importer, Value x, const Labels& labels);
/// Null if the datum has none.
const Labels* labels_of(const Importer& importer, const Datum& datum);
/// The labels that a node hands from its inputs to its outputs, if any. Throws if it would compute with them.
const Labels* labels_through(const Importer& importer, const NodeDef& node, const Data& inputs);

}  // namespace ingot::frontend
