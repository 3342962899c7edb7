// Names and output come from the checked program, and must stay text wherever they are shown.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace heddle::sim {

// Control characters, other than line ends and tabs, and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);
// The same, on one line.
std::string printable_line(std::string_view text);
// For XML and HTML, in text and in attributes.
std::string markup_escaped(std::string_view text);
// A JSON string with its quotes. It is safe inside an HTML script element too.
std::string json_string(std::string_view text);
// A command that a shell splits back into these words.
std::string shell_command(std::span<const std::string> words);

}  // namespace heddle::sim
