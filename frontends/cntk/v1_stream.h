#pragma once

#include <cstring>

#include "frontends/cntk/network.h"

namespace graphferry::frontends::cntk {

/// The fields of a v1 file, which follow one another without tags or lengths.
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
  /// The length of a list, which can't be more than the bytes that are left.
  int64_t count() { return plausible(size()); }
  int64_t plausible(int64_t count) const;
  double real(ir::DType dtype);
  std::string text();
  void skip_narrow_text();
  void skip(size_t bytes) { take(bytes); }
  /// `may_be_image` admits the oldest form: a width, a zero, a height and a number of channels.
  support::Ints shape(bool may_be_image = false);
  support::Ints flags();
  /// As [columns, rows], since CNTK's matrices are column-major.
  ir::Tensor matrix();

  /// Whether this text comes next.
  bool is_at(std::string_view marker) const;
  /// Passes the marker if it comes next.
  bool accept(std::string_view marker);
  void expect(std::string_view marker);

 private:
  std::string_view take(size_t bytes);
  size_t position() const { return file_.bytes().size() - rest_.size(); }

  const support::MappedFile& file_;
  std::string_view rest_;
};

/// A node of a v1 file, as far as its own record tells.
struct V1Record {
  int64_t version;
  ir::DType dtype;
  /// A result unless the record says otherwise.
  Variable variable;
  /// Attributes have the names and meaning that they have in v2.
  Node node;
};

/// Reads what follows a node's name. Refuses a type that it doesn't know, which can't be skipped.
void read_v1_payload(V1Stream& in, V1Record& record);

}  // namespace graphferry::frontends::cntk
