// What the host passes to one launch. Only what its statements use is passed.
#pragma once

#include "codegen/code.h"
#include "codegen/files.h"

namespace ingot {

class LaunchParameters {
 public:
  explicit LaunchParameters(const Interface& interface) : interface_(interface) {}

  /// Gives the name. The host passes `argument`, or else its own variable of that name.
  std::string use(const std::string& type, const std::string& name, const std::string& argument = "");
  /// The address of a buffer, in terms of the parameters.
  std::string pointer(int id);

  std::string declarations() const;
  /// Each comes after a comma.
  std::string arguments() const;
  /// Lets the host's own statements use the parameters.
  void define_on_host(Code& host) const;

 private:
  struct Parameter {
    std::string declaration, argument;
  };

  const Interface& interface_;
  std::vector<Parameter> parameters_;
};

}  // namespace ingot
