#include "sim/cli/test/xml.hpp"

#include <boost/property_tree/xml_parser.hpp>
#include <fstream>
#include <sstream>

namespace heddle::sim {
namespace {

std::optional<Xml> read_from(std::istream& stream) {
  Xml document;
  try {
    boost::property_tree::read_xml(stream, document);
  } catch (const boost::property_tree::ptree_error&) {
    return std::nullopt;
  }
  if (document.empty()) return std::nullopt;
  return document;
}

}  // namespace

std::optional<Xml> read_xml_file(const std::filesystem::path& path) {
  std::ifstream stream(path);
  return read_from(stream);
}

Xml parse_unfinished_xml(std::string text) {
  constexpr int kMostOpenElements = 32;
  for (int closed = 0; closed <= kMostOpenElements; ++closed) {
    std::istringstream stream(text);
    if (std::optional<Xml> document = read_from(stream)) return *document;
    text += "</any>";  // The parser does not compare the name with the opening one.
  }
  return {};
}

std::vector<const Xml*> elements_named(const Xml& parent, const std::string& tag) {
  std::vector<const Xml*> found;
  for (const auto& [name, child] : parent) {
    if (name == tag) found.push_back(&child);
    if (name == "<xmlattr>") continue;
    const std::vector<const Xml*> inner = elements_named(child, tag);
    found.insert(found.end(), inner.begin(), inner.end());
  }
  return found;
}

std::string attribute_of(const Xml& element, const std::string& name) {
  return element.get("<xmlattr>." + name, "");
}

}  // namespace heddle::sim
