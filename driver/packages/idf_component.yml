version: "1.0.0"
description: "The neural network @NAME@, compiled to C++."
dependencies:
  # Earlier versions build C++11.
  idf: ">=5.0"
