// It works on Clang's unoptimized output rather than its syntax tree, where templates, destructors and the standard
// library's own calls would each need a rule.
#include "tooling/audit.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <map>

namespace ingot::tooling {
namespace {

using namespace llvm;

constexpr const char* kLibrary =
    "^(mem(cpy|move|set)|(c?(a?(sin|cos|tan)h?|exp|log|pow|sqrt)|cabs|carg|atan2|sincos|exp2|exp10|expm1|log2|log10|"
    "log1p|i?logb|cbrt|"
    "hypot|erfc?|[lt]gamma|ceil|floor|trunc|l?l?round|roundeven|l?l?rint|nearbyint|fabs|fmod|remainder|remquo|copysign|"
    "nextafter|fdim|fmax|fmin|fma|frexp|ldexp|modf|scalbl?n|nan)[fl]?|l?l?abs|__(mul|div)[sd]c3|"
    "__cpu_indicator_init)$";
constexpr const char* kHeap =
    "^(operator (new|delete).*|(m|c|re|v)alloc|free|aligned_alloc|(posix_)?memalign|strn?dup|cuda(Malloc|Free).*)$";
constexpr const char* kExceptions = "^(__cxa_(re)?throw|__cxa_.*_(catch|exception)|std::__throw_.*)$";
// tooling/include/ declares the functions of a GPU in that namespace.
constexpr const char* kCuda =
    "^(ingot_gpu::.*|cuda(Launch.*|Mem(cpy|set)Async|GetDevice|DeviceGetAttribute|Func.*|Occupancy.*|.*LastError))$";
// A `noexcept` function calls it, but only for an exception from elsewhere.
constexpr const char* kTerminate = "__clang_call_terminate";
constexpr const char* kCallingAssembly = "(^|[\n;:])[ \t]*(blx?|callq?|jalr?|svc|syscall|ecall)([ \t\n]|$)";

/// Without parameters and template arguments.
std::string name_of(const GlobalValue& value) {
  ItaniumPartialDemangler demangler;
  std::string symbol = value.getName().str();
  if (demangler.partialDemangle(symbol.c_str())) return symbol;
  if (!demangler.isFunction()) return demangle(symbol);
  const std::unique_ptr<char, void (*)(void*)> name(demangler.getFunctionName(nullptr, nullptr), std::free);
  return StringRef(name.get()).split('<').first.str();
}

// Under --threads, it calls the caller's parallel-for, and kernels that are checked in their own right.
bool shares_work(const Function& function, StringRef where) {
  return where.contains("_runtime.h:") && StringRef(name_of(function)).ends_with("::Team");
}

class Auditor {
 public:
  Auditor(const std::vector<std::unique_ptr<Module>>& modules, StringRef folder, const std::set<StringRef>& allowed)
      : folder_(folder), allowed_(allowed) {
    for (const auto& module : modules) {
      for (const GlobalValue& value : module->global_values()) {
        const auto* body = dyn_cast_or_null<Function>(value.getAliaseeObject());  // A constructor has two names.
        if (!body || body->isDeclaration() || value.hasLocalLinkage()) continue;
        const Function*& chosen = definitions_[value.getName()];
        if (!chosen || value.isStrongDefinitionForLinker()) chosen = body;
      }
    }
  }

  void check(const Module& module) {
    for (const GlobalVariable& variable : module.globals()) check(variable);
    for (const Function& function : module) {
      const DISubprogram* source = function.getSubprogram();
      if (source && !function.isDeclaration() && !place(source->getFile(), 0).empty())
        visit(function, place(source->getFile(), source->getLine()));
    }
  }

  /// What only a pointer or another program reaches, in a header from elsewhere or after a `#line`.
  void check_remainder(const Module& module) {
    for (const Function& function : module) {
      if (!function.isDeclaration() && function.getName() != kTerminate) visit(function, module.getSourceFileName());
    }
  }

  std::vector<std::string> findings() const { return findings_; }

 private:
  // Empty outside the folder.
  std::string place(const DIFile* file, unsigned line) const {
    SmallString<128> path = file->getFilename();
    if (sys::path::is_relative(path)) path = file->getDirectory().str() + "/" + file->getFilename().str();
    sys::path::remove_dots(path);
    return path.starts_with(folder_.str() + "/") ? (path + ":" + Twine(line)).str() : "";
  }

  void report(StringRef where, const Twine& what) {
    const std::string line = (where + ": " + what).str();
    if (!is_contained(findings_, line)) findings_.push_back(line);
  }

  void check(const GlobalVariable& variable) {
    const std::string& file = variable.getParent()->getSourceFileName();
    if (variable.getName() == "llvm.global_ctors") report(file, "static constructor: code runs before main");
    // tooling/include/ marks CUDA's shared memory so. Guards and handles come with what is reported anyway.
    // What the processor has is in variables of the compiler's support library.
    const bool is_shared = variable.getThreadLocalMode() == GlobalValue::LocalExecTLSModel && file.ends_with(".cu");
    if (variable.isConstant() || is_shared ||
        Regex("^(llvm\\.|_ZGV|_ZT[VI]|__dso_handle|__cpu_(model|features2)$)").match(variable.getName()))
      return;
    SmallVector<DIGlobalVariableExpression*> sources;
    variable.getDebugInfo(sources);
    const DIGlobalVariable* source = sources.empty() ? nullptr : sources[0]->getVariable();
    const std::string name = source ? source->getName().str() : name_of(variable);
    const std::string where = source ? place(source->getFile(), source->getLine()) : "";
    if (!allowed_.contains(name)) report(where.empty() ? file : where, "mutable global: " + name);
  }

  void check_outside(const Function& callee, StringRef where) {
    const std::string name = name_of(callee);
    if (heap_.match(name)) return report(where, "heap: calls " + name);
    if (exceptions_.match(name)) return report(where, "exceptions: throws or catches");
    const bool starts_variable = callee.getName().starts_with("_ZTH");
    // By its symbol, since a `log` of the user's own is not libm's.
    if (!library_.match(callee.getName()) && !cuda_.match(name) && !allowed_.contains(name) && !starts_variable)
      report(where, "outside call: " + name + "; if that is meant, add --allow " + name);
  }

  void check(const CallBase& call, const std::string& where) {
    const Value* target = call.getCalledOperand()->stripPointerCastsAndAliases();
    if (const auto* assembly = dyn_cast<InlineAsm>(target)) {
      if (calling_assembly_.match(assembly->getAsmString())) report(where, "outside call: from assembly");
      return;
    }
    const auto* callee = dyn_cast<Function>(target);
    if (!callee && shares_work(*call.getFunction(), where)) return;
    if (!callee) return report(where, "indirect call: what it reaches cannot be proved");
    if (callee->isIntrinsic() || callee->getName() == kTerminate) return;
    if (!callee->hasLocalLinkage() && definitions_.contains(callee->getName()))
      callee = definitions_[callee->getName()];
    if (callee->isDeclaration()) return check_outside(*callee, where);
    if (callers_.contains(callee)) return report(where, "recursion: " + name_of(*callee) + " calls itself");
    visit(*callee, where);
  }

  // `entered` is the last place in the folder on the way here.
  void visit(const Function& function, const std::string& entered) {
    if (!visited_.insert(&function).second) return;
    callers_.insert(&function);
    for (const Instruction& step : instructions(function)) {
      const auto* room = dyn_cast<AllocaInst>(&step);
      const bool grows = room && !room->isStaticAlloca();
      if (!grows && !isa<CallBase>(step)) continue;
      std::string where = step.getDebugLoc() ? place(step.getDebugLoc()->getFile(), step.getDebugLoc().getLine()) : "";
      if (where.empty()) where = entered;
      if (grows) {
        report(where, "stack: its size is known only at run time");
      } else {
        check(cast<CallBase>(step), where);
      }
    }
    callers_.erase(&function);
  }

  const StringRef folder_;
  const std::set<StringRef>& allowed_;
  const Regex library_{kLibrary}, heap_{kHeap}, exceptions_{kExceptions}, cuda_{kCuda},
      calling_assembly_{kCallingAssembly};
  std::map<StringRef, const Function*> definitions_;
  std::set<const Function*> visited_, callers_;
  std::vector<std::string> findings_;
};

}  // namespace

std::vector<std::string> audit(const std::vector<std::unique_ptr<Module>>& modules, StringRef folder,
                               const std::set<StringRef>& allowed) {
  Auditor auditor(modules, folder, allowed);
  for (const auto& module : modules) auditor.check(*module);
  for (const auto& module : modules) auditor.check_remainder(*module);
  return auditor.findings();
}

}  // namespace ingot::tooling
