#pragma once

#include <climits>
#include <map>
#include <optional>

#include "ir/attributes.h"
#include "mappings/import_table.h"
#include "support/os/mapped_file.h"

// The graph that both CNTK formats are decoded into. Nodes are primitive functions, and variables
// are identified by uid. Nodes are unordered and may form cycles. Shapes and axes are in CNTK's
// order, with the fastest-varying axis first.
namespace graphferry::frontends::cntk {

// Special dimension values. CNTK calls a dynamic dimension "free".
inline constexpr int64_t kInferred = -1;
inline constexpr int64_t kUnknownShape = -2;
inline constexpr int64_t kFree = -3;

// Special axis values. In a file, the last two have the same index and differ in a flag.
inline constexpr int64_t kAllStaticAxes = INT_MAX - 1;
inline constexpr int64_t kEndAxis = INT_MAX - 3;
inline constexpr int64_t kAllAxes = INT_MAX - 4;
inline constexpr int64_t kSequenceAxis = INT_MAX;
inline constexpr int64_t kBatchAxis = int64_t{INT_MAX} + 1;

/// The value of Times' `inferInputRankToMap` that also sums over the sequence axis.
inline constexpr int64_t kSumsOverSequence = -2;

struct Variable {
  enum class Kind {
    Input,
    Parameter,
    Constant,       ///< Unlike a parameter, takes the element type of the other operands.
    Result,         ///< An output of the primitive `node`.
    BlockArgument,  ///< An alias of `target` inside a block.
    BlockResult,    ///< An alias of `target` outside its block.
  };

  Kind kind;
  std::string name = {};
  ir::DType dtype = ir::DType::Float32;
  /// The shape of one sample. Only some results declare it.
  std::optional<support::Ints> shape = {};
  bool has_batch_axis = false;
  /// The name of the sequence axis. Inputs with the same name have the same sequence lengths.
  std::optional<std::string> sequence_axis = {};
  /// The value of a parameter or constant. It is row-major, so its shape is the reverse of `shape`.
  ir::Tensor value = {};
  size_t node = 0;
  std::string target = {};
  bool is_in_block = false;
};

struct Node {
  std::string type;
  std::string uid;
  /// The operator's row in the mapping table, or null if there is none.
  const mappings::ImportRow* row = nullptr;
  /// The reason why the node can't be converted, if the reader already knows one.
  std::string refusal = {};
  /// The uids of the inputs, with all aliases resolved.
  support::Strings inputs = {};
  support::Strings outputs = {};
  ir::Attributes attributes = {};
};

struct Network {
  /// Returns the variable with this uid, and fails if there is none.
  const Variable& variable(const std::string& uid) const;
  /// Follows aliases from `uid`, and returns the first uid that is not an alias.
  std::string resolve(const std::string& uid) const;
  /// Returns the primitive that computes the variable, or null if there is none.
  const Node* producer(const std::string& uid) const;

  std::string format;
  std::map<std::string, Variable> variables;
  std::vector<Node> nodes;
  support::Strings roots;
  /// The variables that the author of a v1 file marked as outputs.
  support::Strings output_group;
  /// Maps each loss or metric that the table doesn't mark to its operands, the prediction first.
  std::map<std::string, support::Strings> criteria;
};

/// Reverses a list, which converts a shape between CNTK's order and NumPy's.
template <typename T>
std::vector<T> reversed_list(const std::vector<T>& list) {
  return {list.rbegin(), list.rend()};
}

/// Converts CNTK's data type number. Only the three floating-point types are supported.
ir::DType element_type(int64_t number);

bool is_v1_file(std::string_view bytes);
bool is_v2_file(std::string_view bytes);
Network read_v1_network(const support::MappedFile& file);
/// Reads a v2 file. `user_table` has the rows for user functions, and may be null.
Network read_v2_network(const support::MappedFile& file, const mappings::ImportTable* user_table);
/// Fails with a message that explains that the file holds trainer state instead of a model.
[[noreturn]] void fail_on_trainer_state();

}  // namespace graphferry::frontends::cntk
