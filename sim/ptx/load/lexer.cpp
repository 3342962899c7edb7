#include "sim/ptx/load/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "sim/ptx/module.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr int kMaxNesting = 32;
constexpr size_t kMaxQuoted = 100;

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_name_letter(char letter) {
  return ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || is_digit(letter) || letter == '_' ||
         letter == '$';
}

struct BinaryOperator {
  int precedence;
  uint64_t (*apply)(uint64_t, uint64_t);
};

constexpr Names<BinaryOperator, 9> kOperators = {{
    {"+", {5, [](uint64_t a, uint64_t b) { return a + b; }}},
    {"-", {5, [](uint64_t a, uint64_t b) { return a - b; }}},
    {"*", {6, [](uint64_t a, uint64_t b) { return a * b; }}},
    {"/", {6, [](uint64_t a, uint64_t b) { return b == 0 ? 0 : a / b; }}},
    {"<<", {4, [](uint64_t a, uint64_t b) { return a << (b & 63); }}},
    {">>", {4, [](uint64_t a, uint64_t b) { return a >> (b & 63); }}},
    {"&", {3, [](uint64_t a, uint64_t b) { return a & b; }}},
    {"^", {2, [](uint64_t a, uint64_t b) { return a ^ b; }}},
    {"|", {1, [](uint64_t a, uint64_t b) { return a | b; }}},
}};

std::string printable(std::string_view text) {
  std::string result(text.substr(0, kMaxQuoted));
  for (char& letter : result) {
    if (letter < ' ' || letter > '~') letter = letter == '\t' ? ' ' : '?';
  }
  return result;
}

}  // namespace

// Bounds recursion, which runs on a fiber's small stack.
class Lexer::Nested {
 public:
  explicit Nested(Lexer& lexer) : lexer_(lexer) {
    if (++lexer.depth_ > kMaxNesting) lexer.fail("fewer nested brackets");
  }
  ~Nested() { --lexer_.depth_; }

 private:
  Lexer& lexer_;
};

Lexer::Lexer(std::string_view text, size_t offset) : text_(text), position_(offset) {
  next();
}

void Lexer::skip_blanks() {
  while (position_ < text_.size()) {
    const char letter = text_[position_];
    if (letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r') {
      ++position_;
    } else if (letter == '/' && text_.substr(position_, 2) == "//") {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (letter == '/' && text_.substr(position_, 2) == "/*") {
      position_ = std::min(text_.find("*/", position_ + 2), text_.size() - 2) + 2;
    } else {
      return;
    }
  }
}

std::string_view Lexer::next() {
  const std::string_view previous = spelling_;
  skip_blanks();
  const auto at = [&](size_t index) { return index < text_.size() ? text_[index] : '\0'; };
  const size_t start = position_;
  const char first = at(start);
  size_t end = start + 1;
  if (start == text_.size()) {
    token_ = Token::kEnd;
    end = start;
  } else if (is_digit(first)) {
    token_ = Token::kNumber;
    const bool decimal = first != '0' || !is_name_letter(at(start + 1));
    while (is_name_letter(at(end)) || at(end) == '.' ||
           (decimal && (at(end) == '-' || at(end) == '+') && (at(end - 1) | 0x20) == 'e')) {
      ++end;
    }
  } else if (is_name_letter(first) || first == '%' || first == '.') {
    token_ = first == '.' ? Token::kDirective : Token::kWord;
    while (is_name_letter(at(end)) || (first == '.' && at(end) == ':' && at(end + 1) == ':')) {
      end += at(end) == ':' ? 2 : 1;
    }
  } else if (first == '"') {
    token_ = Token::kString;
    while (end < text_.size() && at(end) != '"') end += at(end) == '\\' ? 2 : 1;
    end = std::min(end + 1, text_.size());
  } else {
    token_ = Token::kSign;
    if ((first == '<' || first == '>') && at(end) == first) ++end;
  }
  spelling_ = text_.substr(start, end - start);
  position_ = end;
  return previous;
}

bool Lexer::accept(std::string_view spelling) {
  if (spelling_ != spelling) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view spelling) {
  if (!accept(spelling)) fail(fmt::format("'{}'", spelling));
}

std::string_view Lexer::expect(Token token, std::string_view what) {
  if (token_ != token) fail(what);
  return next();
}

void Lexer::skip_past(char sign) {
  const size_t place = text_.find(sign, offset());
  if (place == std::string_view::npos) fail(fmt::format("a closing '{}' after this", sign));
  position_ = place + 1;
  next();
}

void Lexer::fail(std::string_view expected) const {
  const std::string_view before = text_.substr(0, offset());
  const std::string_view rest = text_.substr(before.rfind('\n') + 1);
  throw LoadError(fmt::format(
      "The program's PTX is damaged, or newer than Heddle, at line {} ({}): expected {} but found "
      "{}. Build the program again with nvcc 13.",
      std::count(before.begin(), before.end(), '\n') + 1,
      printable(rest.substr(0, rest.find('\n'))), expected,
      token_ == Token::kEnd ? "the end" : fmt::format("'{}'", printable(spelling_))));
}

Term Lexer::number() {
  if (token_ != Token::kNumber) fail("a number");
  std::string_view digits = spelling_;
  Term result;
  int base = digits[0] == '0' ? 8 : 10;
  const int prefix = digits.size() > 2 && digits[0] == '0' ? digits[1] | 0x20 : 0;
  if (prefix == 'x' || prefix == 'f' || prefix == 'd' || prefix == 'b') {
    base = prefix == 'b' ? 2 : 16;
    if (prefix == 'f') result.form = Term::Form::kFloat32;
    if (prefix == 'd') result.form = Term::Form::kFloat64;
    digits.remove_prefix(2);
  }
  if (digits.ends_with('U')) digits.remove_suffix(1);
  std::from_chars_result parsed{};
  if (base != 16 && digits.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    parsed = std::from_chars(digits.begin(), digits.end(), value);
    result = {.form = Term::Form::kFloat64, .value = std::bit_cast<uint64_t>(value)};
  } else {
    parsed = std::from_chars(digits.begin(), digits.end(), result.value, base);
  }
  if (parsed.ec != std::errc() || parsed.ptr != digits.end()) fail("a number");
  next();
  return result;
}

uint64_t Lexer::factor() {
  const Nested nested(*this);
  if (accept("-")) return -factor();
  if (accept("+")) return factor();
  if (accept("~")) return ~factor();
  if (accept("WARP_SZ")) return 32;
  if (!accept("(")) return number().value;
  const uint64_t value = expression(0);
  expect(")");
  return value;
}

uint64_t Lexer::continue_expression(uint64_t left, int least_precedence) {
  while (token_ == Token::kSign) {
    const auto binary = named(kOperators, spelling_);
    if (!binary || binary->precedence < least_precedence) break;
    next();
    left = binary->apply(left, expression(binary->precedence + 1));
  }
  return left;
}

uint64_t Lexer::expression(int least_precedence) {
  return continue_expression(factor(), least_precedence);
}

uint64_t Lexer::integer() {
  return number().value;
}

Term Lexer::group(Term::Form form, std::string_view closer) {
  const Nested nested(*this);
  Term result{.form = form};
  if (accept(closer)) return result;
  do {
    result.items.push_back(term());
  } while (accept(","));
  expect(closer);
  if (form == Term::Form::kList && result.items.size() == 1 &&
      result.items[0].form == Term::Form::kInteger) {
    return {.value = continue_expression(result.items[0].value, 0)};
  }
  return result;
}

Term Lexer::term() {
  if (accept("[")) return group(Term::Form::kAddress, "]");
  if (accept("{")) return group(Term::Form::kVector, "}");
  if (accept("(")) return group(Term::Form::kList, ")");
  const bool minus = accept("-");
  if (token_ == Token::kNumber) {
    Term result = number();
    if (result.form == Term::Form::kInteger) {
      result.value = continue_expression(minus ? -result.value : result.value, 0);
    } else if (minus) {
      result.value ^= uint64_t{1} << (result.form == Term::Form::kFloat32 ? 31 : 63);
    }
    return result;
  }
  if (spelling_ == "~" || spelling_ == "(" || spelling_ == "WARP_SZ") {
    return {.value = continue_expression(minus ? -factor() : factor(), 0)};
  }
  Term result{.form = Term::Form::kName, .negated = minus || accept("!")};
  result.name = expect(Token::kWord, "an operand");
  while (token_ == Token::kDirective && spelling_.begin() == result.name.end()) {
    result.name = {result.name.begin(), next().end()};
  }
  if (spelling_ == "+" || spelling_ == "-") result.value = expression(0);
  return result;
}

}  // namespace heddle::sim::ptx
