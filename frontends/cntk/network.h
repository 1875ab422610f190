#pragma once

#include <climits>
#include <map>
#include <optional>

#include "ir/attributes.h"
#include "mappings/import_table.h"
#include "support/os/mapped_file.h"

// What both of CNTK's formats are decoded into: primitives over variables that go by their uids,
// in no order and with cycles. Shapes and axes here are CNTK's, with the fastest axis first.
namespace graphferry::frontends::cntk {

// Extents that are not sizes.
inline constexpr int64_t kInferred = -1;
inline constexpr int64_t kUnknownShape = -2;
inline constexpr int64_t kFree = -3;

// Axes that are not static ones. CNTK tells the last two apart by a flag.
inline constexpr int64_t kAllStaticAxes = INT_MAX - 1;
inline constexpr int64_t kEndAxis = INT_MAX - 3;
inline constexpr int64_t kAllAxes = INT_MAX - 4;
inline constexpr int64_t kSequenceAxis = INT_MAX;
inline constexpr int64_t kBatchAxis = int64_t{INT_MAX} + 1;

/// As the `inferInputRankToMap` of Times.
inline constexpr int64_t kSumsOverSequence = -2;

struct Variable {
  enum class Kind {
    Input,
    Parameter,
    Constant,       ///< Unlike a parameter, it takes the element type of the operands beside it.
    Result,         ///< Of the primitive `node`.
    BlockArgument,  ///< Stands for `target` within a block.
    BlockResult,    ///< Stands for `target` outside of its block.
  };

  Kind kind;
  std::string name = {};
  ir::DType dtype = ir::DType::Float32;
  /// Of one sample. Only some results declare it.
  std::optional<support::Ints> shape = {};
  bool has_batch_axis = false;
  /// Inputs with the same name here have the same lengths.
  std::optional<std::string> sequence_axis = {};
  /// In row-major order, so with the shape reversed.
  ir::Tensor value = {};
  size_t node = 0;
  std::string target = {};
  bool is_in_block = false;
};

struct Node {
  std::string type;
  std::string uid;
  /// Null if the table has none.
  const mappings::ImportRow* row = nullptr;
  /// Why it can't be converted, where the reader already knows.
  std::string refusal = {};
  /// None of these stands for another variable.
  support::Strings inputs = {};
  support::Strings outputs = {};
  ir::Attributes attributes = {};
};

struct Network {
  /// Fails if there is none.
  const Variable& variable(const std::string& uid) const;
  /// The variable that `uid` stands for, which may be itself.
  std::string resolve(const std::string& uid) const;
  /// Null unless a primitive computes the variable.
  const Node* producer(const std::string& uid) const;

  std::string format;
  std::map<std::string, Variable> variables;
  std::vector<Node> nodes;
  support::Strings roots;
  /// What a v1 file's author marked as the outputs.
  support::Strings output_group;
  /// Losses and metrics other than the table's, each with its operands, the prediction first.
  std::map<std::string, support::Strings> criteria;
};

/// A shape in the other order: NumPy's for CNTK's, or CNTK's for NumPy's.
template <typename T>
std::vector<T> mirrored(const std::vector<T>& list) {
  return {list.rbegin(), list.rend()};
}

/// Refuses any but CNTK's three kinds of float.
ir::DType element_type(int64_t number);

bool is_v1_file(std::string_view bytes);
bool is_v2_file(std::string_view bytes);
Network read_v1_network(const support::MappedFile& file);
/// `user_table`, unless it is null, has rows for user functions.
Network read_v2_network(const support::MappedFile& file, const mappings::ImportTable* user_table);
[[noreturn]] void fail_on_trainer_state();

}  // namespace graphferry::frontends::cntk
