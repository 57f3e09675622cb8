// Reads the program's own symbol table, as nothing else lists its thread-local variables.
#include <cxxabi.h>
#include <link.h>

#include <algorithm>
#include <fstream>

#include "internal.h"

namespace stand_in {
namespace {

template <class T>
std::vector<T> read_array(std::ifstream& file, size_t offset, size_t bytes) {
  std::vector<T> values(bytes / sizeof(T));
  if (!file.seekg(offset).read(reinterpret_cast<char*>(values.data()), bytes)) fault("cannot read its own program");
  return values;
}

struct Symbols {
  Symbols() {
    std::ifstream file("/proc/self/exe", std::ios::binary);
    const Elf64_Ehdr header = read_array<Elf64_Ehdr>(file, 0, sizeof header)[0];
    const auto sections = read_array<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    const auto table = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
    if (table == sections.end()) fault("the program must not be stripped");
    all = read_array<Elf64_Sym>(file, table->sh_offset, table->sh_size);
    names = read_array<char>(file, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
    // The program itself comes first.
    dl_iterate_phdr([](dl_phdr_info* info, size_t, void* own) { return *static_cast<dl_phdr_info*>(own) = *info, 1; },
                    &program);
  }

  const char* name(const Elf64_Sym& symbol) const { return &names[symbol.st_name]; }

  std::vector<Elf64_Sym> all;
  std::vector<char> names;
  dl_phdr_info program;
};

}  // namespace

std::vector<std::pair<Span, Span>> find_shared_variables() {
  Symbols symbols;
  std::vector<Elf64_Sym>& all = symbols.all;
  std::erase_if(all, [](const Elf64_Sym& symbol) { return ELF64_ST_TYPE(symbol.st_info) != STT_TLS; });
  std::erase_if(all, [](const Elf64_Sym& symbol) { return symbol.st_size == 0; });
  std::ranges::sort(all, {}, &Elf64_Sym::st_value);
  std::vector<std::pair<Span, Span>> found;
  for (size_t k = 0; k < all.size(); ++k) {
    const bool in_function = std::string_view(symbols.name(all[k])).starts_with("_ZZ");
    if (!in_function || all[k].st_value % kSharedSpacing != 0) continue;
    unsigned char* start = static_cast<unsigned char*>(symbols.program.dlpi_tls_data) + all[k].st_value;
    const size_t bytes = all[k].st_size, room = k + 1 < all.size() ? all[k + 1].st_value - all[k].st_value : bytes;
    found.push_back({{start, bytes}, {start + bytes, room - bytes}});
  }
  return found;
}

std::string name_of_function(const void* function) {
  const Symbols symbols;
  const auto found = std::ranges::find_if(symbols.all, [&](const Elf64_Sym& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
           symbols.program.dlpi_addr + symbol.st_value == reinterpret_cast<uintptr_t>(function);
  });
  if (found == symbols.all.end()) return "a kernel";
  const char* demangled = abi::__cxa_demangle(symbols.name(*found), nullptr, nullptr, nullptr);
  const std::string name = demangled != nullptr ? demangled : symbols.name(*found);
  return name.substr(0, name.rfind('('));
}

}  // namespace stand_in
