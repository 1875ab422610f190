#pragma once

#include "frontends/nnapi/python/lexer.h"

namespace graphferry::frontends::nnapi::python {

/// An expression or a statement. The comment on each kind has the form "text ; children".
struct Node {
  enum class Kind {
    Constant,
    Name,           ///< name
    Tuple,          ///< ; items
    List,           ///< ; items
    Numbers,        ///< A list display of plain numbers, which `value` holds.
    Dict,           ///< ; key, value, key, value...
    Comprehension,  ///< "[" or "{" ; item, then each ForClause or condition
    ForClause,      ///< ; target, iterable
    Unary,          ///< operator ; operand
    Binary,         ///< operator ; left, right
    Comparison,     ///< ; first operand, then a Unary for each further one
    Logical,        ///< "and" or "or" ; left, right
    Conditional,    ///< ; condition, if true, if false
    Attribute,      ///< name ; object
    Subscript,      ///< ; object, index
    Slice,          ///< ; start, stop, step
    Call,           ///< ; function, arguments
    Keyword,        ///< name ; the argument, or a parameter's default
    Starred,        ///< "*" or "**" ; operand
    Function,       ///< ; body, then parameters as Name, Keyword or Starred

    Block,   ///< ; statements
    Assign,  ///< ; targets, value
    Update,  ///< operator ; target, value
    If,      ///< ; condition, block, else block
    For,     ///< ; target, iterable, block
    While,   ///< ; condition, block
    Return,  ///< ; value
    Assert,  ///< ; condition, message
    Module,  ///< name. It is an expression, so an import is an assignment.
    Break,
    Continue,
  };

  Kind kind;
  Location location;
  std::string_view text = {};
  std::vector<Node> children = {};
  Value value = {};
  /// The height of the subtree below this node.
  int height = 0;
};

/// The limit on a syntax tree's height. A chain such as `a + b + c` or `model.Operation().To()`
/// adds one level per link.
inline constexpr int kMaxTreeHeight = 2000;

/// Parses a program into a block that refers to `source`. Fails on syntax outside the supported
/// subset.
Node parse(std::string_view source, Heap& heap);

}  // namespace graphferry::frontends::nnapi::python
