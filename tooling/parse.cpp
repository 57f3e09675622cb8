#include "tooling/parse.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Lex/Lexer.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/IR/Module.h>

namespace ingot::tooling {
namespace {

using namespace clang;
namespace json = llvm::json;

class Outliner : public ASTConsumer {
 public:
  explicit Outliner(json::Array& found) : found_(found) {}

  void HandleTranslationUnit(ASTContext& context) override {
    context_ = &context;
    if (!context.getDiagnostics().hasErrorOccurred()) visit(*context.getTranslationUnitDecl());
  }

 private:
  const SourceManager& sources() const { return context_->getSourceManager(); }
  unsigned offset(SourceLocation place) const { return sources().getDecomposedExpansionLoc(place).second; }

  static const Decl* untemplated(const Decl* decl) {
    const auto* pattern = dyn_cast<TemplateDecl>(decl);
    return pattern && pattern->getTemplatedDecl() ? pattern->getTemplatedDecl() : decl;
  }

  // As the IR calls it, or `T0` for the first parameter of a template. Empty for what is no number.
  std::string element_name(QualType type) const {
    if (isa<TemplateTypeParmType>(type.getCanonicalType())) {
      return "T" + std::to_string(type->getAs<TemplateTypeParmType>()->getIndex());
    }
    if (type->isBooleanType()) return "bool";
    if (!type->isBuiltinType() || !type->isArithmeticType()) return "";
    return (type->isFloatingType()        ? "f"
            : type->isSignedIntegerType() ? "i"
                                          : "u") +
           std::to_string(context_->getTypeSize(type));
  }

  json::Object describe(QualType type) const {
    json::Object entry{{"spelling", type.getAsString(context_->getPrintingPolicy())}};
    const auto* special = type->getAs<TemplateSpecializationType>();
    if (type->isLValueReferenceType() && !special) {
      if (!type->getPointeeType().isConstQualified()) return entry;
      type = type->getPointeeType();
      special = type->getAs<TemplateSpecializationType>();
    }
    const TemplateDecl* pattern = special ? special->getTemplateName().getAsTemplateDecl() : nullptr;
    if (pattern && StringRef(pattern->getQualifiedNameAsString()).starts_with("ingot::")) {
      const TemplateArgument& argument = special->template_arguments()[0];
      entry["wrapper"] = pattern->getNameAsString();
      if (argument.getKind() == TemplateArgument::Type) entry["element"] = element_name(argument.getAsType());
      if (argument.getKind() == TemplateArgument::Expression) entry["rank"] = value_of(*argument.getAsExpr());
    } else if (type->isPointerType()) {
      const QualType pointee = type->getPointeeType();
      entry["wrapper"] = pointee.isConstQualified() ? "const*" : "*";
      entry["element"] = pointee.getCanonicalType().getUnqualifiedType() == context_->CharTy ? "char"
                         : pointee->isRecordType() ? pointee->getAsRecordDecl()->getNameAsString()
                                                   : element_name(pointee);
    } else {
      entry["element"] = type->isVoidType() ? "void" : element_name(type);
    }
    return entry;
  }

  // A float is given as text, since JSON has no infinity.
  static json::Value describe(const APValue& value) {
    json::Array parts;
    switch (value.getKind()) {
      case APValue::Int: return value.getInt().extOrTrunc(64).getSExtValue();
      case APValue::Float: {
        SmallString<32> digits;
        value.getFloat().toString(digits, 17);
        return json::Object{{"real", digits.str().str()}};
      }
      case APValue::LValue: {
        const auto* text = dyn_cast_or_null<clang::StringLiteral>(value.getLValueBase().dyn_cast<const Expr*>());
        return text ? json::Value(json::fixUTF8(text->getBytes())) : nullptr;
      }
      case APValue::Struct:
        for (unsigned k = 0; k < value.getStructNumFields(); ++k) parts.push_back(describe(value.getStructField(k)));
        return parts;
      case APValue::Array:
        for (unsigned k = 0; k < value.getArrayInitializedElts(); ++k)
          parts.push_back(describe(value.getArrayInitializedElt(k)));
        return parts;
      default: return nullptr;
    }
  }

  json::Value value_of(const Expr& expr) const {
    Expr::EvalResult result;
    return !expr.isValueDependent() && expr.EvaluateAsRValue(result, *context_) ? describe(result.Val) : nullptr;
  }

  json::Object describe(const FunctionDecl& function) const {
    json::Array notes, parameters;
    for (const auto* note : function.specific_attrs<AnnotateAttr>()) {
      notes.push_back(json::Object{{"text", json::fixUTF8(note->getAnnotation())},
                                   {"line", sources().getExpansionLineNumber(note->getLocation())}});
    }
    for (const ParmVarDecl* parameter : function.parameters()) {
      json::Object entry = describe(parameter->getType());
      entry["name"] = parameter->getNameAsString();
      if (parameter->hasDefaultArg()) entry["default"] = value_of(*parameter->getDefaultArg());
      parameters.push_back(std::move(entry));
    }
    json::Array types;
    if (const FunctionTemplateDecl* pattern = function.getDescribedFunctionTemplate()) {
      for (const NamedDecl* type : *pattern->getTemplateParameters()) types.push_back(type->getNameAsString());
    }
    std::string name = function.getNameAsString();
    for (const DeclContext* around = function.getDeclContext(); around; around = around->getParent()) {
      const auto* space = dyn_cast<NamespaceDecl>(around);
      if (space && !space->isAnonymousNamespace()) name.insert(0, space->getNameAsString() + "::");
    }
    return json::Object{{"name", name},
                        {"line", sources().getExpansionLineNumber(function.getLocation())},
                        {"notes", std::move(notes)},
                        {"types", std::move(types)},
                        {"result", describe(function.getReturnType())},
                        {"parameters", std::move(parameters)}};
  }

  // Where a specifier could go, for each function and table that does not say where it runs.
  void find_specifiers(const Decl& outer, json::Array& places) const {
    const Decl& decl = *untemplated(&outer);
    const auto is_placed = [](const AnnotateAttr* note) { return note->getAnnotation().starts_with("cuda "); };
    if (decl.isImplicit() || llvm::any_of(decl.specific_attrs<AnnotateAttr>(), is_placed)) return;
    const auto* function = dyn_cast<FunctionDecl>(&decl);
    const auto* variable = dyn_cast<VarDecl>(&decl);
    if ((function && function->isDefined() && !function->isDefaulted() && !function->isDeleted()) ||
        (variable && !variable->isStaticDataMember() && !variable->getType()->isScalarType())) {
      places.push_back(offset(cast<DeclaratorDecl>(decl).getInnerLocStart()));
    }
    if (const auto* record = dyn_cast<RecordDecl>(&decl)) {
      for (const Decl* member : record->decls()) find_specifiers(*member, places);
    }
  }

  // The words by which other code would refer to it. None if it may be used without one.
  static json::Array names_of(const Decl& decl) {
    json::Array names;
    const Decl* named = decl.getDeclContext()->isRecord() ? cast<Decl>(decl.getDeclContext()) : &decl;
    if (isa<FunctionDecl, VarDecl, TypeDecl>(named) && cast<NamedDecl>(named)->getIdentifier())
      names.push_back(cast<NamedDecl>(named)->getNameAsString());
    if (const auto* choices = dyn_cast<EnumDecl>(&decl)) {
      for (const EnumConstantDecl* choice : choices->enumerators()) names.push_back(choice->getNameAsString());
    }
    return names;
  }

  std::vector<const FunctionDecl*> standard_overloads(const DeclContext& scope, const FunctionDecl& function) const {
    std::vector<const FunctionDecl*> found;
    for (const NamedDecl* decl : scope.lookup(function.getDeclName())) {
      const FunctionDecl* other = decl->getUnderlyingDecl()->getAsFunction();
      if (other && sources().isInSystemHeader(other->getLocation())) found.push_back(other);
    }
    return found;
  }

  // Emitted code includes <math.h>, which makes those of `std` global too.
  bool replaces_standard(const FunctionDecl& function) const {
    const auto is_same = [&](const ParmVarDecl* a, const ParmVarDecl* b) {
      return context_->hasSameUnqualifiedType(a->getType(), b->getType());
    };
    const auto is_twin = [&](const FunctionDecl* other) {
      return std::ranges::equal(function.parameters(), other->parameters(), is_same);
    };
    const auto* space =
        context_->getTranslationUnitDecl()->lookup(&context_->Idents.get("std")).find_first<NamespaceDecl>();
    return space && llvm::any_of(standard_overloads(*space, function), is_twin);
  }

  // The functions of standard headers that a global one overloads. Within a namespace it would hide them.
  json::Array overloaded_by(const Decl& decl) const {
    json::Array names;
    const auto* function = dyn_cast<FunctionDecl>(&decl);
    if (!function || !function->getIdentifier() || !function->isFirstDecl()) return names;
    const DeclContext* around = function->getDeclContext()->getRedeclContext();
    const auto* space = dyn_cast<NamespaceDecl>(around);
    const bool is_unnamed = space && space->isAnonymousNamespace();
    if (!(is_unnamed ? around->getParent() : around)->isTranslationUnit()) return names;
    const bool is_replacement = replaces_standard(*function);
    const auto look_in = [&](const DeclContext& scope, const std::string& prefix) {
      const auto is_needed = [&](const FunctionDecl* other) {
        return !is_replacement || (!is_unnamed && other->isReferenced());
      };
      if (llvm::any_of(standard_overloads(scope, *function), is_needed))
        names.push_back(prefix + "::" + function->getNameAsString());
    };
    look_in(*context_->getTranslationUnitDecl(), "");
    for (const UsingDirectiveDecl* directive : context_->getTranslationUnitDecl()->using_directives()) {
      if (directive->getNominatedNamespace()->isStdNamespace()) look_in(*directive->getNominatedNamespace(), "std");
    }
    return names;
  }

  void add(const Decl& outer, SourceRange range) {
    const Decl& decl = *untemplated(&outer);
    unsigned begin = offset(range.getBegin());
    for (const Attr* note : decl.attrs()) {
      if (!note->isImplicit() && !note->isInherited()) begin = std::min(begin, offset(note->getLocation()));
    }
    const SourceLocation last = sources().getExpansionRange(range.getEnd()).getEnd();
    json::Array specifiers;
    find_specifiers(outer, specifiers);
    json::Object entry{{"file", json::fixUTF8(sources().getFilename(last))},
                       {"begin", begin},
                       {"end", offset(last) + Lexer::MeasureTokenLength(last, sources(), context_->getLangOpts())},
                       {"names", names_of(decl)},
                       {"overloaded", overloaded_by(decl)},
                       {"specifiers", std::move(specifiers)}};
    const auto* function = dyn_cast<FunctionDecl>(&decl);
    if (function && function == (function->isDefined() ? function->getDefinition() : function->getMostRecentDecl()) &&
        function->hasAttr<AnnotateAttr>() && function->getTemplateSpecializationKind() == TSK_Undeclared) {
      entry["function"] = describe(*function);
    }
    found_.push_back(std::move(entry));
  }

  void visit(const DeclContext& scope) {
    const auto* linkage = dyn_cast<LinkageSpecDecl>(&scope);
    for (const Decl* decl : scope.decls()) {
      const SourceLocation place = sources().getExpansionLoc(decl->getLocation());
      if (decl->isImplicit() || place.isInvalid() || sources().isInSystemHeader(place)) continue;
      if (isa<NamespaceDecl, LinkageSpecDecl>(decl)) {
        visit(*cast<DeclContext>(decl));
      } else {
        add(*decl, linkage && !linkage->hasBraces() ? linkage->getSourceRange() : decl->getSourceRange());
      }
    }
  }

  json::Array& found_;
  const ASTContext* context_ = nullptr;
};

class OutlineAction : public ASTFrontendAction {
 public:
  explicit OutlineAction(json::Array& found) : found_(found) {}

 protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance&, StringRef) override {
    return std::make_unique<Outliner>(found_);
  }

 private:
  json::Array& found_;
};

class ModuleAction : public EmitLLVMOnlyAction {
 public:
  ModuleAction(llvm::LLVMContext& context, std::unique_ptr<llvm::Module>& made)
      : EmitLLVMOnlyAction(&context), made_(made) {}

 protected:
  void EndSourceFileAction() override {
    EmitLLVMOnlyAction::EndSourceFileAction();
    made_ = takeModule();
  }

 private:
  std::unique_ptr<llvm::Module>& made_;
};

bool run(const Invocation& invocation, std::unique_ptr<FrontendAction> action) {
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto all = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  all->pushOverlay(memory);
  for (const auto& [path, text] : invocation.files) memory->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text));
  const auto files = llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), all);
  std::vector<std::string> command = invocation.command;
  if (invocation.is_quiet) command.emplace_back("-fno-caret-diagnostics");  // Or it prints the count of errors.
  clang::tooling::ToolInvocation tool(command, std::move(action), files.get());
  DiagnosticConsumer counter;
  if (invocation.is_quiet) tool.setDiagnosticConsumer(&counter);
  return tool.run();
}

}  // namespace

std::optional<json::Array> outline(const Invocation& invocation) {
  json::Array found;
  if (!run(invocation, std::make_unique<OutlineAction>(found))) return std::nullopt;
  return found;
}

std::unique_ptr<llvm::Module> compile(const Invocation& invocation, llvm::LLVMContext& context) {
  std::unique_ptr<llvm::Module> made;
  return run(invocation, std::make_unique<ModuleAction>(context, made)) ? std::move(made) : nullptr;
}

}  // namespace ingot::tooling
