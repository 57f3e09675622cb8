// Where ONNX meets --ops: its nodes as uses of custom operators. custom.cpp also loads its functions as definitions.
#pragma once

#include "frontend/custom/library.h"
#include "frontend/onnx/importer.h"

namespace ingot::frontend {

/// With its domain, unless that is ONNX's own.
std::string operator_name(const NodeDef& node);

/// Appends what Ingot itself makes of a node, and notes the defaults of its attributes.
using OwnOperator = std::function<Data(AttributeMap& defaults)>;

/// `built_in` may be null.
Data apply_custom(Importer& importer, const NodeDef& node, const Scope& scope, const Data& inputs,
                  const AttributeMap& attributes, const OwnOperator& built_in);

}  // namespace ingot::frontend
