// Which of its imports a program or library can come to call.
//
// A static library brings in many functions that the program never uses, and their imports with
// them. So this follows the references among a file's functions, from those where control can
// enter. It errs towards "can": a function whose address is taken counts as called, and so does all
// code that the symbol table does not cover.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>

namespace heddle::sim {

// `is_used` says whether other modules use a function that this one exports. A call that a test
// framework makes does not count, since a framework starts processes and opens sockets only when an
// option asks it to.
std::set<std::string> called_imports(const std::filesystem::path& path,
                                     const std::function<bool(const std::string&)>& is_used);

}  // namespace heddle::sim
