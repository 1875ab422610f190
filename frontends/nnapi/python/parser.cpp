#include <array>

#include "frontends/nnapi/python/syntax.h"

namespace graphferry::frontends::nnapi::python {
namespace {

using Kind = Node::Kind;
using Nodes = std::vector<Node>;
using Words = std::initializer_list<std::string_view>;

constexpr auto kUnsupportedWords =
    std::to_array<std::string_view>({"async", "await", "class", "del", "except", "finally",
                                     "global", "nonlocal", "raise", "try", "with", "yield"});
constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"and", "as",     "assert", "break", "continue", "def", "elif", "else", "for",    "from",
     "if",  "import", "in",     "is",    "lambda",   "not", "or",   "pass", "return", "while"});

/// Returns the precedence of a binary operator, or 0 if the text is not one.
int precedence(std::string_view symbol) {
  if (symbol == ",") return 0;  // By far the most common.
  int level = 0;
  for (const Words& group :
       {Words{"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}}) {
    ++level;
    if (support::contains(group, symbol)) return level;
  }
  return 0;
}

/// Moves nodes into a list. An initializer list would copy whole trees.
template <typename... Children>
Nodes nodes(Children&&... children) {
  Nodes list;
  (list.push_back(std::forward<Children>(children)), ...);
  return list;
}

class Parser {
 public:
  Parser(Lexer& lexer, Heap& heap) : lexer_(lexer), heap_(heap), token_(lexer.next()) {}

  Node statements_until(Token::Kind end) {
    const Location location = token_.location;
    Nodes body;
    while (!accept(end)) statement(body);
    return make(Kind::Block, location, std::move(body));
  }

 private:
  // Tokens.

  Token take() { return std::exchange(token_, lexer_.next()); }
  bool at(std::string_view text) const { return token_.text == text; }
  bool at_any(Words texts) const { return support::contains(texts, token_.text); }
  bool accept(std::string_view text) { return at(text) && (take(), true); }
  bool accept(Token::Kind kind) { return token_.kind == kind && (take(), true); }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    if (support::contains(kUnsupportedWords, token_.text) || at("@"))
      fail("'{}' is not part of the Python that specs may use", token_.text);
    const bool is_visible = token_.kind < Token::Kind::Newline;
    fail("expected {}, but found {}", wanted,
         is_visible                           ? fmt::format("'{}'", token_.text.substr(0, 40))
         : token_.kind == Token::Kind::Indent ? "an indented line"
                                              : "the end of the line");
  }

  void expect(std::string_view text) {
    if (!accept(text)) unexpected(fmt::format("'{}'", text));
  }

  Node make(Kind kind, Location location, Nodes children = {}, std::string_view text = {}) {
    heap_.reserve(1, sizeof(Node));
    Node node = {kind, location, text, std::move(children)};
    for (const Node& child : node.children) node.height = std::max(node.height, child.height + 1);
    if (node.height > kMaxTreeHeight)
      support::refuse("an expression exceeds the limit of {} links in a chain", kMaxTreeHeight);
    return node;
  }

  Node constant(Location location, Value value = {}) {
    Node node = make(Kind::Constant, location);
    node.value = value;
    return node;
  }

  Node name(std::string_view wanted = "a name") {
    if (token_.kind != Token::Kind::Name || support::contains(kReservedWords, token_.text) ||
        support::contains(kUnsupportedWords, token_.text)) {
      unexpected(wanted);
    }
    const Token token = take();
    return make(Kind::Name, token.location, {}, token.text);
  }

  // Statements.

  void statement(Nodes& body) {
    const Location location = token_.location;
    if (accept("if")) return body.push_back(branch(location));
    if (accept("for")) {
      Node loop = for_clause(location, &Parser::expressions);
      loop.children.push_back(block());
      return body.push_back(make(Kind::For, location, std::move(loop.children)));
    }
    if (accept("while")) {
      Node condition = expression();
      return body.push_back(make(Kind::While, location, nodes(std::move(condition), block())));
    }
    if (accept("def")) {
      Node target = name();
      expect("(");
      Nodes parts = parameters(")");
      expect(")");
      if (accept("->")) expression();
      parts.insert(parts.begin(), block());
      return body.push_back(
          assignment(std::move(target), make(Kind::Function, location, std::move(parts))));
    }
    simple_statements(body);
  }

  void simple_statements(Nodes& body) {
    do {
      simple_statement(body);
    } while (accept(";") && token_.kind != Token::Kind::Newline);
    if (!accept(Token::Kind::Newline)) unexpected("the end of the line");
  }

  Node block() {
    const Nested nested;
    const Location location = token_.location;
    expect(":");
    if (!accept(Token::Kind::Newline)) {
      Nodes body;
      simple_statements(body);
      return make(Kind::Block, location, std::move(body));
    }
    if (!accept(Token::Kind::Indent)) unexpected("an indented block");
    return statements_until(Token::Kind::Dedent);
  }

  Node branch(Location location) {
    const Nested nested;
    Nodes parts = nodes(expression());
    parts.push_back(block());
    const Location next = token_.location;
    parts.push_back(accept("elif")   ? branch(next)
                    : accept("else") ? block()
                                     : make(Kind::Block, next));
    return make(Kind::If, location, std::move(parts));
  }

  Node assignment(Node target, Node value) {
    const Location location = target.location;
    return make(Kind::Assign, location, nodes(std::move(target), std::move(value)));
  }

  Node module() {
    Node module = name();
    module.kind = Kind::Module;
    return module;
  }

  void imports(Nodes& body, const std::optional<Node>& from) {
    const bool is_bracketed = from && accept("(");
    do {
      Node imported = from ? name() : module();
      Node target = accept("as") ? name() : make(Kind::Name, imported.location, {}, imported.text);
      if (from) imported = make(Kind::Attribute, imported.location, nodes(*from), imported.text);
      body.push_back(assignment(std::move(target), std::move(imported)));
    } while (accept(",") && !at(")"));
    if (is_bracketed) expect(")");
  }

  void simple_statement(Nodes& body) {
    const Location location = token_.location;
    if (accept("pass")) return;
    if (accept("break")) return body.push_back(make(Kind::Break, location));
    if (accept("continue")) return body.push_back(make(Kind::Continue, location));
    if (accept("import")) return imports(body, std::nullopt);
    if (accept("from")) {
      const Node from = module();
      expect("import");
      return imports(body, from);
    }
    if (accept("return"))
      return body.push_back(
          make(Kind::Return, location, nodes(ends_list() ? constant(location) : expressions())));
    if (accept("assert")) {
      Node condition = expression();
      return body.push_back(
          make(Kind::Assert, location,
               nodes(std::move(condition), accept(",") ? expression() : constant(location))));
    }
    Nodes parts = nodes(expressions());
    const std::string_view symbol = token_.text.substr(0, token_.text.size() - 1);
    if (token_.text.ends_with('=') && (precedence(symbol) > 0 || symbol == "**")) {
      take();
      parts.push_back(expressions());
      return body.push_back(make(Kind::Update, location, std::move(parts), symbol));
    }
    while (accept("=")) parts.push_back(expressions());
    body.push_back(make(Kind::Assign, location, std::move(parts)));
  }

  // Lists of things.

  bool ends_list() const {
    return token_.kind == Token::Kind::Newline || at_any({")", "]", "}", "=", ":", ";", "in"});
  }

  /// Parses one item, or a tuple if a comma follows it.
  Node maybe_tuple(Node first, Node (Parser::*item)()) {
    if (!at(",")) return first;
    const Location location = first.location;
    Nodes items = nodes(std::move(first));
    while (accept(",") && !ends_list()) items.push_back((this->*item)());
    return make(Kind::Tuple, location, std::move(items));
  }

  Node expressions() { return maybe_tuple(item(), &Parser::item); }

  Node item() {
    if (!at_any({"*", "**"})) return expression();
    const Token star = take();
    return make(Kind::Starred, star.location, nodes(expression()), star.text);
  }

  Node argument() {
    Node value = item();
    if (at("for")) return comprehension(std::move(value), "[");
    if (value.kind != Kind::Name || !accept("=")) return value;
    return make(Kind::Keyword, value.location, nodes(expression()), value.text);
  }

  Nodes arguments() {
    Nodes list;
    while (!at(")")) {
      list.push_back(argument());
      if (!accept(",")) break;
    }
    return list;
  }

  /// Parses a parameter list, and discards type annotations.
  Nodes parameters(std::string_view end) {
    Nodes list;
    while (!at(end)) {
      const Token star = at_any({"*", "**"}) ? take() : Token();
      Node parameter = name();
      const Location location = parameter.location;
      if (end != ":" && accept(":")) expression();
      if (!star.text.empty()) {
        parameter = make(Kind::Starred, location, nodes(std::move(parameter)), star.text);
      } else if (accept("=")) {
        parameter = make(Kind::Keyword, location, nodes(expression()), parameter.text);
      }
      list.push_back(std::move(parameter));
      if (!accept(",")) break;
    }
    return list;
  }

  Node for_clause(Location location, Node (Parser::*iterable)()) {
    Node target = maybe_tuple(primary(), &Parser::primary);
    expect("in");
    return make(Kind::ForClause, location, nodes(std::move(target), (this->*iterable)()));
  }

  Node comprehension(Node element, std::string_view bracket) {
    const Location location = element.location;
    Nodes parts = nodes(std::move(element));
    while (at_any({"for", "if"})) {
      const Token word = take();
      parts.push_back(word.text == "for" ? for_clause(word.location, &Parser::disjunction)
                                         : disjunction());
    }
    return make(Kind::Comprehension, location, std::move(parts), bracket);
  }

  // Expressions, from the loosest binding to the tightest.

  Node expression() {
    const Nested nested;
    const Location location = token_.location;
    if (accept("lambda")) {
      Nodes parts = parameters(":");
      expect(":");
      parts.insert(parts.begin(), make(Kind::Return, location, nodes(expression())));
      return make(Kind::Function, location, std::move(parts));
    }
    Node value = disjunction();
    if (!accept("if")) return value;
    Node condition = disjunction();
    expect("else");
    return make(Kind::Conditional, location,
                nodes(std::move(condition), std::move(value), expression()));
  }

  Node logical(std::string_view word, Node (Parser::*operand)()) {
    Node left = (this->*operand)();
    for (Location location = token_.location; accept(word); location = token_.location)
      left = make(Kind::Logical, location, nodes(std::move(left), (this->*operand)()), word);
    return left;
  }

  Node disjunction() { return logical("or", &Parser::conjunction); }
  Node conjunction() { return logical("and", &Parser::comparison); }

  Node comparison() {
    if (at("not")) return prefixed(&Parser::comparison);
    Node first = binary(1);
    Nodes parts;
    while (at_any({"<", "<=", ">", ">=", "==", "!=", "in", "is", "not"})) {
      Token symbol = take();
      if (symbol.text == "not") {
        expect("in");
        symbol.text = "not in";
      }
      if (symbol.text == "is" && accept("not")) symbol.text = "is not";
      parts.push_back(make(Kind::Unary, symbol.location, nodes(binary(1)), symbol.text));
    }
    if (parts.empty()) return first;
    const Location location = parts[0].location;
    parts.insert(parts.begin(), std::move(first));
    return make(Kind::Comparison, location, std::move(parts));
  }

  Node binary(int min_precedence) {
    Node left = unary();
    while (precedence(token_.text) >= min_precedence) {
      const Token symbol = take();
      left = make(Kind::Binary, symbol.location,
                  nodes(std::move(left), binary(precedence(symbol.text) + 1)), symbol.text);
    }
    return left;
  }

  Node prefixed(Node (Parser::*parse_operand)()) {
    const Nested nested;
    const Token symbol = take();
    Node operand = (this->*parse_operand)();
    if (symbol.text == "-" && operand.kind == Kind::Constant && operand.value.is_number()) {
      operand.value =
          operand.value.is_int() ? Value(-operand.value.integer()) : Value(-operand.value.real());
      return operand;
    }
    return make(Kind::Unary, symbol.location, nodes(std::move(operand)), symbol.text);
  }

  Node unary() {
    if (at_any({"-", "+", "~"})) return prefixed(&Parser::unary);
    Node base = primary();
    if (!at("**")) return base;
    const Nested nested;
    const Token symbol = take();
    return make(Kind::Binary, symbol.location, nodes(std::move(base), unary()), symbol.text);
  }

  Node primary() {
    Node value = atom();
    for (Location location = token_.location;; location = token_.location) {
      if (accept(".")) {
        const Node member = name();
        value = make(Kind::Attribute, member.location, nodes(std::move(value)), member.text);
      } else if (accept("(")) {
        Nodes parts = arguments();
        expect(")");
        location = value.location;
        parts.insert(parts.begin(), std::move(value));
        value = make(Kind::Call, location, std::move(parts));
      } else if (accept("[")) {
        Nodes indices = nodes(index());
        const bool is_tuple = at(",");
        while (accept(",") && !at("]")) indices.push_back(index());
        expect("]");
        Node picked =
            is_tuple ? make(Kind::Tuple, location, std::move(indices)) : std::move(indices[0]);
        value = make(Kind::Subscript, location, nodes(std::move(value), std::move(picked)));
      } else {
        return value;
      }
    }
  }

  Node index() {
    const Location location = token_.location;
    const auto bound = [&] { return at_any({":", ",", "]"}) ? constant(location) : expression(); };
    Nodes bounds = nodes(at(":") ? constant(location) : expression());
    if (!at(":")) return std::move(bounds[0]);
    while (bounds.size() < 3) bounds.push_back(accept(":") ? bound() : constant(location));
    return make(Kind::Slice, location, std::move(bounds));
  }

  Node atom() {
    const Location location = token_.location;
    if (token_.kind == Token::Kind::Literal) {
      Value value = take().value;
      while (!value.is_number() && token_.value.get_if<Text>() != nullptr)
        value = heap_.text(value.text() + take().value.text());
      return constant(location, value);
    }
    if (accept("None")) return constant(location);
    if (at_any({"True", "False"})) return constant(location, take().text == "True");
    if (!at_any({"(", "[", "{"})) return name("an expression");
    const std::string_view bracket = take().text;
    Node inner = bracket == "("   ? group(location)
                 : bracket == "[" ? list(location)
                                  : dict(location);
    expect(bracket == "(" ? ")" : bracket == "[" ? "]" : "}");
    return inner;
  }

  Node group(Location location) {
    if (at(")")) return make(Kind::Tuple, location);
    Node first = item();
    return at("for") ? comprehension(std::move(first), "[")
                     : maybe_tuple(std::move(first), &Parser::item);
  }

  /// Parses a list. A list of numbers gets no node per item, because weights can have millions of
  /// them.
  Node list(Location location) {
    Values numbers;
    Nodes items;
    while (!at("]")) {
      Node next = item();
      if (at("for") && items.empty() && numbers.empty()) return comprehension(std::move(next), "[");
      if (items.empty() && next.kind == Kind::Constant && next.value.is_number()) {
        heap_.release(sizeof(Node) - sizeof(Value));
        numbers.push_back(next.value);
      } else {
        for (Value number : std::exchange(numbers, {})) items.push_back(constant(location, number));
        items.push_back(std::move(next));
      }
      if (!accept(",")) break;
    }
    Node node = make(numbers.empty() ? Kind::List : Kind::Numbers, location, std::move(items));
    if (!numbers.empty()) node.value = heap_.make<List>(std::move(numbers), true);
    return node;
  }

  Node dict(Location location) {
    Nodes parts;
    while (!at("}")) {
      parts.push_back(expression());
      expect(":");
      parts.push_back(expression());
      if (at("for") && parts.size() == 2)
        return comprehension(make(Kind::Tuple, location, std::move(parts)), "{");
      if (!accept(",")) break;
    }
    return make(Kind::Dict, location, std::move(parts));
  }

  Lexer& lexer_;
  Heap& heap_;
  Token token_;
};

}  // namespace

Node parse(std::string_view source, Heap& heap) {
  Lexer lexer(source, heap);
  try {
    return Parser(lexer, heap).statements_until(Token::Kind::End);
  } catch (support::Error& error) {
    error.locate(to_string(lexer.location()));
    throw;
  }
}

}  // namespace graphferry::frontends::nnapi::python
