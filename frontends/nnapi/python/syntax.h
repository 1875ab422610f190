#pragma once

#include "frontends/nnapi/python/lexer.h"

namespace graphferry::frontends::nnapi::python {

/// An expression or a statement. Each kind lists its text, then its children.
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
  Place location;
  std::string_view text = {};
  std::vector<Node> children = {};
  Value value = {};
  /// The longest path down from here.
  int height = 0;
};

/// A chain such as `a + b + c` or `model.Operation().To()` is as deep as it is long.
inline constexpr int kTallestTree = 2000;

/// The program as a block, which refers to `source`. Fails on anything outside the subset.
Node parse(std::string_view source, Heap& heap);

}  // namespace graphferry::frontends::nnapi::python
