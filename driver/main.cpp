#include <new>

#include "driver/commands.h"

namespace ingot {
namespace {

Exit refuse(llvm::StringRef message) {
  llvm::outs().flush();
  llvm::errs() << "ingot: error: " << message.rtrim() << '\n';
  return Exit::Refused;
}

Exit run_program(int argc, const char* const* argv) {
  try {
    const std::variant<Arguments, Exit> parsed = parse_arguments(argc, argv);
    if (const Exit* status = std::get_if<Exit>(&parsed)) return *status;
    return run_command(std::get<Arguments>(parsed));
  } catch (const Error& error) {
    return refuse(error.what());
  } catch (const std::bad_alloc&) {
    return refuse("there is not enough memory");
  } catch (const std::exception& error) {
    return refuse(cat("a fault in Ingot itself: ", error.what()));
  }
}

}  // namespace
}  // namespace ingot

int main(int argc, char** argv) { return static_cast<int>(ingot::run_program(argc, argv)); }
