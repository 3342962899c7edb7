// Splits PTX into tokens, one ahead, and reads the operands that are made of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sim/ptx/load/syntax.hpp"

namespace heddle::sim::ptx {

class Lexer {
 public:
  enum class Token : uint8_t { kEnd, kWord, kDirective, kNumber, kString, kSign };

  Lexer(std::string_view text, size_t offset);

  Token token() const { return token_; }
  std::string_view peek() const { return spelling_; }
  size_t offset() const { return spelling_.data() - text_.data(); }

  std::string_view next();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  std::string_view expect(Token token, std::string_view what);
  // Moves past the next `sign`, without looking at what lies between.
  void skip_past(char sign);

  uint64_t integer();
  Term term();

  // Throws a LoadError that names this place.
  [[noreturn]] void fail(std::string_view expected) const;

 private:
  class Nested;

  void skip_blanks();
  Term number();
  Term group(Term::Form form, std::string_view closer);
  uint64_t expression(int least_precedence);
  uint64_t continue_expression(uint64_t left, int least_precedence);
  uint64_t factor();

  std::string_view text_;
  size_t position_;
  Token token_ = Token::kEnd;
  std::string_view spelling_;
  int depth_ = 0;
};

}  // namespace heddle::sim::ptx
