#include "bench/tuning/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>

#include "base/text/escaping.hpp"
#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {

struct Expression::Node {
  enum class Kind { constant, name, operation };

  Kind kind = Kind::constant;
  std::size_t offset = 0;  ///< in the excerpt
  Value constant;
  std::string word;  ///< the name, the operator or the function
  std::vector<std::shared_ptr<const Node>> operands;
};

namespace {

using Node = Expression::Node;
using NodePointer = std::shared_ptr<const Node>;
using Number = long double;

// These two keep the recursion of the parser and of the evaluation shallow.
constexpr std::size_t longest_expression = 2000;
constexpr int deepest_nesting = 50;

using UnaryOperations = std::map<std::string, Number (*)(Number), std::less<>>;
using BinaryOperations = std::map<std::string, Number (*)(Number, Number), std::less<>>;

const UnaryOperations& unary_operations() {
  static const UnaryOperations table{{"-", [](Number it) { return -it; }},
                                     {"not", [](Number it) -> Number { return it == 0; }},
                                     {"abs", [](Number it) { return std::abs(it); }},
                                     {"ceil", [](Number it) { return std::ceil(it); }},
                                     {"floor", [](Number it) { return std::floor(it); }},
                                     {"log2", [](Number it) { return std::log2(it); }},
                                     {"sqrt", [](Number it) { return std::sqrt(it); }}};
  return table;
}

const BinaryOperations& binary_operations() {
  static const BinaryOperations table{
      {"+", [](Number a, Number b) { return a + b; }},
      {"-", [](Number a, Number b) { return a - b; }},
      {"*", [](Number a, Number b) { return a * b; }},
      {"/", [](Number a, Number b) { return a / b; }},
      {"//", [](Number a, Number b) { return std::floor(a / b); }},
      {"%", [](Number a, Number b) { return a - (b * std::floor(a / b)); }},
      {"^", [](Number a, Number b) { return std::pow(a, b); }},
      {"<", [](Number a, Number b) -> Number { return a < b; }},
      {"<=", [](Number a, Number b) -> Number { return a <= b; }},
      {">", [](Number a, Number b) -> Number { return a > b; }},
      {">=", [](Number a, Number b) -> Number { return a >= b; }},
      {"min", [](Number a, Number b) { return std::min(a, b); }},
      {"max", [](Number a, Number b) { return std::max(a, b); }},
      {"round_up", [](Number a, Number b) { return b * std::ceil(a / b); }}};
  return table;
}

bool is_digit(char character) {
  return std::isdigit(static_cast<unsigned char>(character)) != 0;
}

bool is_name_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

std::string_view leading_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_name_character) - text.begin());
}

/// What a number's suffix multiplies it by. K, M, G and T are powers of 1,024.
std::optional<Number> scale_of(std::string suffix) {
  for (char& letter : suffix) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  if (suffix.empty() || suffix == "b" || suffix == "f" || suffix == "u") {
    return 1;
  }
  const std::size_t power = std::string_view("kmgt").find(suffix.front());
  const std::string rest = suffix.substr(1);
  if (power == std::string::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
    return std::nullopt;
  }
  return std::pow(Number{1024}, power + 1);
}

/// Takes a number and its suffix off the front of `text`, and leaves the x of "1Kx768".
std::optional<Number> take_number(std::string_view& text) {
  if (text.empty() || !(is_digit(text.front()) || text.front() == '.')) {
    return std::nullopt;
  }
  const char* last = text.data() + text.size();
  double real = 0;
  const auto as_real = std::from_chars(text.data(), last, real);
  std::uint64_t whole = 0;
  const auto as_whole = std::from_chars(text.data(), last, whole);
  const std::string_view rest(as_real.ptr, last);
  const std::string_view suffix = leading_word(rest).substr(0, leading_word(rest).find('x'));
  const std::optional<Number> scale = scale_of(std::string(suffix));
  if (as_real.ec != std::errc() || !scale) {
    return std::nullopt;
  }
  text = rest.substr(suffix.size());
  const bool is_whole = as_whole.ec == std::errc() && as_whole.ptr == as_real.ptr;
  return *scale * (is_whole ? static_cast<Number>(whole) : real);
}

/// Recursive descent. The functions stand in order of precedence, the loosest first.
class ExpressionParser {
 public:
  ExpressionParser(const Excerpt& excerpt, const Names& known)
      : excerpt_(excerpt), known_(known), text_(excerpt.text()), rest_(text_) {
    if (text_.size() > longest_expression) {
      excerpt.refuse(fmt::format("an expression may have {} characters", longest_expression));
    }
  }

  NodePointer disjunction() {
    NodePointer left = conjunction();
    while (take("or") || take("||")) {
      left = operation("or", left->offset, {left, conjunction()});
    }
    return left;
  }

  bool take_dimension_sign() {
    const bool is_there = offset() < text_.size() && rest_.front() == 'x';
    rest_.remove_prefix(is_there ? 1 : 0);
    return is_there;
  }

  void require_end() {
    if (offset() < text_.size()) {
      refuse(rest_.starts_with('=') ? "write == to compare" : "an operator should stand here");
    }
  }

  /// Of the next token.
  std::size_t offset() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return text_.size() - rest_.size();
  }

  Names used;

 private:
  NodePointer conjunction() {
    NodePointer left = negation();
    while (take("and") || take("&&")) {
      left = operation("and", left->offset, {left, negation()});
    }
    return left;
  }

  NodePointer negation() {
    const std::size_t at = offset();
    if (take("not")) {
      return operation("not", at, {nested(&ExpressionParser::negation)});
    }
    return comparison();
  }

  /// As in mathematics, "a < b < c" means "a < b and b < c".
  NodePointer comparison() {
    const std::vector<std::string_view> signs{"==", "!=", "<=", ">=", "<", ">"};
    NodePointer left = sum();
    NodePointer chain;
    while (const auto sign = take_any(signs)) {
      const NodePointer right = sum();
      const NodePointer link = operation(sign->word, sign->offset, {left, right});
      chain = chain ? operation("and", sign->offset, {chain, link}) : link;
      left = right;
    }
    return chain ? chain : left;
  }

  NodePointer sum() {
    NodePointer left = product();
    while (const auto sign = take_any({"+", "-"})) {
      left = operation(sign->word, sign->offset, {left, product()});
    }
    return left;
  }

  NodePointer product() {
    NodePointer left = signed_power();
    while (const auto sign = take_any({"*", "//", "/", "%"})) {
      left = operation(sign->word, sign->offset, {left, signed_power()});
    }
    return left;
  }

  NodePointer signed_power() {
    if (const auto sign = take_any({"-", "!"})) {
      return operation(sign->word == "!" ? "not" : "-", sign->offset,
                       {nested(&ExpressionParser::signed_power)});
    }
    NodePointer base = primary();
    if (const auto sign = take_any({"^", "**"})) {
      return operation("^", sign->offset, {base, nested(&ExpressionParser::signed_power)});
    }
    return base;
  }

  NodePointer primary() {
    const std::size_t at = offset();
    if (take("(")) {
      NodePointer inner = nested(&ExpressionParser::disjunction);
      require(")");
      return inner;
    }
    if (rest_.starts_with('\'') || rest_.starts_with('"')) {
      return quoted_text();
    }
    if (const std::optional<Number> number = take_number(rest_)) {
      return std::make_shared<Node>(Node{Node::Kind::constant, at, *number});
    }
    const std::string_view word = leading_word(rest_);
    if (word.empty()) {
      refuse("a number or a name should stand here");
    }
    if (is_digit(word.front())) {
      refuse(fmt::format("'{}' is not a number such as 3, 2.5 or 64K", word));
    }
    const std::size_t next = rest_.find_first_not_of(' ', word.size());
    return next != std::string::npos && rest_[next] == '(' && known_prefix(word).empty()
               ? call(word)
               : name(word);
  }

  NodePointer quoted_text() {
    const std::size_t at = offset();
    const std::size_t closing = rest_.find(rest_.front(), 1);
    if (closing == std::string::npos) {
      refuse("this quote is never closed");
    }
    const std::string text(rest_.substr(1, closing - 1));
    rest_.remove_prefix(closing + 1);
    return std::make_shared<Node>(Node{Node::Kind::constant, at, text});
  }

  /// The word if it is a known name, or the known name before an x in it, as in "TILExTILE".
  [[nodiscard]] std::string_view known_prefix(std::string_view word) const {
    while (!word.empty() && !known_.contains(word)) {
      const std::size_t sign = word.rfind('x');
      word = word.substr(0, sign != std::string::npos ? sign : 0);
    }
    return word;
  }

  NodePointer name(std::string_view word) {
    const std::string found(known_prefix(word));
    if (found.empty()) {
      const std::string choices = fmt::format("; there are {}", fmt::join(known_, ", "));
      refuse(fmt::format("'{}' is not a number, nor a parameter that is known here{}", word,
                         known_.empty() ? "" : choices));
    }
    const std::size_t at = offset();
    rest_.remove_prefix(found.size());
    used.insert(found);
    return std::make_shared<Node>(Node{.kind = Node::Kind::name, .offset = at, .word = found});
  }

  NodePointer call(std::string_view function) {
    const std::size_t at = offset();
    const bool is_unary = unary_operations().contains(function);
    if (!is_unary && !binary_operations().contains(function)) {
      refuse(
          fmt::format("there is no function '{}'; there are abs, ceil, floor, log2, max, min, "
                      "round_up and sqrt",
                      function));
    }
    rest_.remove_prefix(function.size());
    require("(");
    std::vector<NodePointer> operands{nested(&ExpressionParser::disjunction)};
    if (!is_unary) {
      require(",");
      operands.push_back(nested(&ExpressionParser::disjunction));
    }
    require(")");
    return operation(function, at, std::move(operands));
  }

  NodePointer nested(NodePointer (ExpressionParser::*rule)()) {
    if (++depth_ > deepest_nesting) {
      refuse("this is nested too deeply");
    }
    NodePointer node = (this->*rule)();
    --depth_;
    return node;
  }

  static NodePointer operation(std::string_view word, std::size_t at,
                               std::vector<NodePointer> operands) {
    return std::make_shared<Node>(Node{.kind = Node::Kind::operation,
                                       .offset = at,
                                       .word = std::string(word),
                                       .operands = std::move(operands)});
  }

  bool take(std::string_view token) {
    offset();
    const bool is_there =
        is_name_character(token.front()) ? leading_word(rest_) == token : rest_.starts_with(token);
    rest_.remove_prefix(is_there ? token.size() : 0);
    return is_there;
  }

  struct Sign {
    std::string_view word;
    std::size_t offset;
  };
  std::optional<Sign> take_any(const std::vector<std::string_view>& tokens) {
    const std::size_t at = offset();
    for (const std::string_view token : tokens) {
      if (take(token)) {
        return Sign{token, at};
      }
    }
    return std::nullopt;
  }

  void require(std::string_view token) {
    if (!take(token)) {
      refuse(fmt::format("'{}' should stand here", token));
    }
  }

  [[noreturn]] void refuse(const std::string& complaint) { excerpt_.refuse(complaint, offset()); }

  const Excerpt& excerpt_;
  const Names& known_;
  const std::string text_;
  std::string_view rest_;
  int depth_ = 0;
};

struct EvaluationFailure {
  std::string complaint;
  std::size_t offset;
};

/// The middle of a chain of comparisons is shared by two nodes, so each result is kept. Nested
/// chains would else take exponential time.
class Evaluation {
 public:
  explicit Evaluation(const Lookup& lookup) : lookup_(lookup) {}

  Number number(const Node& node) {
    const Value result = value(node);
    if (const auto* text = std::get_if<std::string>(&result)) {
      throw EvaluationFailure{fmt::format("'{}' is text, not a number", *text), node.offset};
    }
    return std::get<Number>(result);
  }

 private:
  Value value(const Node& node) {
    if (node.kind == Node::Kind::constant) {
      return node.constant;
    }
    if (node.kind == Node::Kind::name) {
      return lookup_(node.word);
    }
    if (const auto known = results_.find(&node); known != results_.end()) {
      return known->second;
    }
    const Number result = apply(node);
    if (!std::isfinite(result)) {
      const bool divides = node.word == "/" || node.word == "//" || node.word == "%";
      throw EvaluationFailure{divides ? "this divides by zero" : "this has no finite value",
                              node.offset};
    }
    return results_[&node] = result;
  }

  Number apply(const Node& node) {
    const Node& left = *node.operands.front();
    const Node& right = *node.operands.back();
    if (node.operands.size() == 1) {
      return unary_operations().at(node.word)(number(left));
    }
    if (node.word == "and") {
      return number(left) != 0 && number(right) != 0;
    }
    if (node.word == "or") {
      return number(left) != 0 || number(right) != 0;
    }
    if (node.word == "==" || node.word == "!=") {
      return (value(left) == value(right)) == (node.word == "==");
    }
    const Number first = number(left);
    return binary_operations().at(node.word)(first, number(right));
  }

  const Lookup& lookup_;
  std::map<const Node*, Number> results_;
};

}  // namespace

Excerpt::Excerpt(const Setting& whole)
    : setting(std::make_shared<Setting>(whole)), end(whole.text.size()) {}

Excerpt Excerpt::part(std::size_t from, std::size_t to) const {
  Excerpt inner = *this;
  inner.end = begin + std::min(to, end - begin);
  inner.begin = std::min(begin + from, inner.end);
  const auto is_space = [&](std::size_t at) {
    return std::isspace(static_cast<unsigned char>(setting->text[at])) != 0;
  };
  while (inner.begin < inner.end && is_space(inner.begin)) {
    ++inner.begin;
  }
  while (inner.begin < inner.end && is_space(inner.end - 1)) {
    --inner.end;
  }
  return inner;
}

std::vector<Excerpt> Excerpt::items() const {
  const std::string whole = text();
  std::vector<Excerpt> found;
  std::size_t start = 0;
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const char character = whole[at];
    if (character == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted) {
      continue;
    } else if (character == '(' || character == '{') {
      ++depth;
    } else if (character == ')' || character == '}') {
      --depth;
    } else if (character == ',' && depth <= 0) {
      found.push_back(part(start, at));
      start = at + 1;
    }
  }
  found.push_back(part(start));
  return found;
}

void Excerpt::refuse(const std::string& complaint, std::size_t offset) const {
  constexpr std::size_t shown_on_each_side = 60;
  const std::size_t at = std::min(begin + offset, setting->text.size());
  const std::size_t first = at - std::min(at, shown_on_each_side);
  const std::string before = base::printable(setting->text.substr(first, at - first));
  const std::string after = base::printable(setting->text.substr(at, shown_on_each_side));
  throw Error(fmt::format("{}: {}\n  {}{}\n  {}^", setting->place, complaint, before, after,
                          std::string(base::display_width(before), ' ')));
}

Expression::Expression(const Excerpt& excerpt, const Names& known) : excerpt_(excerpt) {
  ExpressionParser parser(excerpt, known);
  root_ = parser.disjunction();
  parser.require_end();
  names_ = parser.used;
}

Expression::Expression(Excerpt excerpt, std::shared_ptr<const Node> root, Names names)
    : excerpt_(std::move(excerpt)), root_(std::move(root)), names_(std::move(names)) {}

std::vector<Expression> Expression::parse_dimensions(const Excerpt& excerpt, const Names& known) {
  ExpressionParser parser(excerpt, known);
  std::vector<Expression> dimensions;
  do {
    NodePointer root = parser.disjunction();
    dimensions.push_back({excerpt, std::move(root), std::exchange(parser.used, {})});
  } while (parser.take_dimension_sign());
  parser.require_end();
  return dimensions;
}

long double Expression::number(const Lookup& lookup) const {
  try {
    return Evaluation(lookup).number(*root_);
  } catch (const EvaluationFailure& failure) {
    excerpt_.refuse(failure.complaint + circumstances(lookup), failure.offset);
  }
}

std::uint64_t Expression::count(const Lookup& lookup, std::uint64_t least,
                                std::uint64_t most) const {
  const Number exact = number(lookup);
  // "n / 3 * 3" may be off in its last digit.
  const Number whole = std::round(exact);
  if (std::abs(exact - whole) > 1e-6) {
    excerpt_.refuse(fmt::format("this is {}{}, and must be whole; round it with ceil(), or leave "
                                "such variants out with a restriction",
                                number_text(exact), circumstances(lookup)),
                    root_->offset);
  }
  if (whole < least || whole > most) {
    excerpt_.refuse(fmt::format("this is {}{}, and must be from {} to {}", number_text(whole),
                                circumstances(lookup), least, most),
                    root_->offset);
  }
  return static_cast<std::uint64_t>(whole);
}

std::string Expression::circumstances(const Lookup& lookup) const {
  std::string text;
  for (const std::string& name : names_) {
    const Value value = lookup(name);
    const auto* word = std::get_if<std::string>(&value);
    text += fmt::format("{}{}={}", text.empty() ? " for " : ", ", name,
                        word != nullptr ? *word : number_text(std::get<Number>(value)));
  }
  return text;
}

Value value_of(const std::string& text) {
  const bool is_negative = text.starts_with('-');
  std::string_view rest = std::string_view(text).substr(is_negative ? 1 : 0);
  const std::optional<Number> number = take_number(rest);
  if (!number || !rest.empty()) {
    return text;
  }
  return is_negative ? -*number : *number;
}

std::string number_text(long double number) {
  if (number == std::floor(number) && std::abs(number) < 0x1p63) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  return fmt::to_string(static_cast<double>(number));
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && leading_word(text) == text;
}

}  // namespace kernlap::bench::tuning
