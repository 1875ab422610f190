#pragma once

#include <schema_generated.h>

#include <cstring>

#include "frontends/tflite/file/model.h"

namespace graphferry::frontends::tflite {

/// Copies a verified vector, which may be absent. The verifier doesn't align 8-byte elements.
template <typename Wide, typename T>
std::vector<Wide> elements_of(const flatbuffers::Vector<T>* vector) {
  std::vector<Wide> values(vector == nullptr ? 0 : vector->size());
  for (size_t i = 0; i < values.size(); ++i) {
    T value;
    std::memcpy(&value, vector->Data() + i * sizeof(T), sizeof(T));
    values[i] =
        static_cast<Wide>(flatbuffers::EndianScalar(value));  // NOLINT(bugprone-signed-char-misuse)
  }
  return values;
}

/// Lists a verified vector of tables, which may be absent.
template <typename T>
std::vector<const T*> tables_of(const flatbuffers::Vector<flatbuffers::Offset<T>>* vector) {
  return vector == nullptr ? std::vector<const T*>()
                           : std::vector<const T*>(vector->begin(), vector->end());
}

/// Reads the parts of a verified file. Any number of tables may refer to one list, so the reader
/// bounds what it copies in all.
class Reader {
 public:
  /// Fails unless the file passes FlatBuffers' verifier.
  explicit Reader(const support::MappedFile& file);

  const support::MappedFile& file() const { return file_; }
  const wire::Model& root() const { return *wire::GetModel(file_.bytes().data()); }

  template <typename Wide = int64_t, typename T>
  std::vector<Wide> list(const flatbuffers::Vector<T>* vector) {
    charge(vector == nullptr ? 0 : int64_t{vector->size()} * 8);
    return elements_of<Wide>(vector);
  }
  std::string text(const flatbuffers::String* string);
  /// Returns bytes that are either inside the FlatBuffer, or at `offset` in the file.
  std::string_view bytes(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset,
                         uint64_t size) const;
  std::string_view buffer(uint32_t index) const;
  /// Fails unless the table, which the schema doesn't describe, starts inside the file.
  void verify(const flatbuffers::Table& table) const;
  /// Counts memory that decoding takes, and fails if that is out of proportion to the file.
  void charge(int64_t bytes);

 private:
  flatbuffers::Verifier verifier() const;
  std::string damaged_part() const;

  const support::MappedFile& file_;
  int64_t budget_;
};

/// Decodes the tensors of a subgraph.
std::vector<TensorInfo> decode_tensors(Reader& reader, const wire::Subgraph& subgraph);

/// Decodes the built-in options of an operator. One that the schema lacks is named by its position.
ir::Attributes decode_options(Reader& reader, const wire::Operator& op);

}  // namespace graphferry::frontends::tflite
