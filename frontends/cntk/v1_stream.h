#pragma once

#include <cstring>

#include "frontends/cntk/network.h"

namespace graphferry::frontends::cntk {

/// Reads the fields of a v1 file in sequence. Fields have no tags or lengths.
class V1Stream {
 public:
  explicit V1Stream(const support::MappedFile& file) : file_(file), rest_(file.bytes()) {}

  template <typename T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  bool flag() { return read<uint8_t>() != 0; }
  int64_t int32() { return read<int32_t>(); }
  int64_t size() { return read<int64_t>(); }
  /// Reads the length of a list, which must not exceed the number of remaining bytes.
  int64_t count() { return checked_count(size()); }
  /// Returns `count`, and fails if it is negative or exceeds the number of remaining bytes.
  int64_t checked_count(int64_t count) const;
  double real(ir::DType dtype);
  std::string text();
  void skip_narrow_text();
  void skip(size_t bytes) { take(bytes); }
  /// Reads a shape. `may_be_image` also allows the oldest form: width, zero, height and number of
  /// channels.
  support::Ints shape(bool may_be_image = false);
  support::Ints flags();
  /// Reads a matrix as [columns, rows], because CNTK's matrices are column-major.
  ir::Tensor matrix();

  /// Returns whether `marker` comes next.
  bool is_at(std::string_view marker) const;
  /// Consumes `marker` and returns true if it comes next.
  bool accept(std::string_view marker);
  void expect(std::string_view marker);

 private:
  std::string_view take(size_t bytes);
  size_t position() const { return file_.bytes().size() - rest_.size(); }

  const support::MappedFile& file_;
  std::string_view rest_;
};

/// The contents of one node's record in a v1 file.
struct V1Record {
  int64_t version;
  ir::DType dtype;
  /// The node's variable. Its kind is Result unless the record says otherwise.
  Variable variable;
  /// The node, whose attributes use the v2 names and meanings.
  Node node;
};

/// Reads the fields that follow a node's name. An unknown node type is refused, because its length
/// is unknown and it can't be skipped.
void read_v1_payload(V1Stream& in, V1Record& record);

}  // namespace graphferry::frontends::cntk
