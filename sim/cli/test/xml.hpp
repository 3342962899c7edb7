// Reads the XML in which test frameworks list their tests and results.
#pragma once

#include <boost/property_tree/ptree.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace heddle::sim {

using Xml = boost::property_tree::ptree;

// The name under which a framework is asked to write its list of tests.
inline constexpr const char* kListingFile = "tests.xml";

// Nothing if the document is missing, empty or cut short.
std::optional<Xml> read_xml_file(const std::filesystem::path& path);
// What there is of a document that may end after any whole element.
Xml parse_unfinished_xml(std::string text);

// Those at any depth inside `parent`, in order.
std::vector<const Xml*> elements_named(const Xml& parent, const std::string& tag);
// Empty if the element lacks it.
std::string attribute_of(const Xml& element, const std::string& name);

}  // namespace heddle::sim
