#include "frontends/tflite/file/reader.h"

#include "support/error.h"
#include "support/utf8.h"

namespace graphferry::frontends::tflite {
namespace {

using flatbuffers::Table;
using flatbuffers::Verifier;
using support::require;

constexpr int kMaxDepth = 64;
constexpr int kMaxTables = 4'000'000;
/// Decoding may take this much memory, and a multiple of the file's size.
constexpr int64_t kBaseBudget = int64_t{256} << 20;
constexpr int64_t kBudgetPerByte = 64;

/// Returns which entry of a list of tables fails to verify, or "" if none does.
template <typename Entry>
std::string damaged_entry(Verifier& verifier, const void* parent, flatbuffers::voffset_t field,
                          std::string_view noun) {
  using Entries = flatbuffers::Vector<flatbuffers::Offset<Entry>>;
  const auto* table = static_cast<const Table*>(parent);
  if (!table->VerifyOffset(verifier, field) ||
      !verifier.VerifyVector(table->GetPointer<const Entries*>(field)))
    return fmt::format("the list of {}s", noun);
  const std::vector<const Entry*> entries = tables_of(table->GetPointer<const Entries*>(field));
  for (size_t i = 0; i < entries.size(); ++i) {
    if (!entries[i]->Verify(verifier)) return fmt::format("{} {}", noun, i);
  }
  return "";
}

}  // namespace

Reader::Reader(const support::MappedFile& file)
    : file_(file), budget_(kBaseBudget + kBudgetPerByte * std::ssize(file.bytes())) {
  if (Verifier whole = verifier(); !wire::VerifyModelBuffer(whole)) {
    support::fail("{} is damaged, or lies past the end of the file, which has {} bytes",
                  damaged_part(), file.bytes().size());
  }
}

Verifier Reader::verifier() const {
  // A larger file has only buffers beyond this size.
  const size_t size = std::min<size_t>(file_.bytes().size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  return {reinterpret_cast<const uint8_t*>(file_.bytes().data()), size, kMaxDepth, kMaxTables};
}

std::string Reader::damaged_part() const {
  using Root = wire::Model;
  Verifier part = verifier();
  if (part.VerifyOffset(0) == 0 || !reinterpret_cast<const Table&>(root()).VerifyTableStart(part))
    return "the model's header";
  std::string found =
      damaged_entry<wire::OperatorCode>(part, &root(), Root::VT_CODES, "operator code");
  if (found.empty())
    found = damaged_entry<wire::Subgraph>(part, &root(), Root::VT_SUBGRAPHS, "subgraph");
  if (found.empty()) found = damaged_entry<wire::Buffer>(part, &root(), Root::VT_BUFFERS, "buffer");
  if (found.empty())
    found = damaged_entry<wire::Signature>(part, &root(), Root::VT_SIGNATURES, "signature");
  return found.empty() ? "the model's description" : found;
}

std::string Reader::text(const flatbuffers::String* string) {
  if (string == nullptr) return "";
  charge(string->size());
  return support::escape_non_utf8(string->string_view());
}

std::string_view Reader::bytes(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset,
                               uint64_t size) const {
  if (offset <= 1) {
    if (inside == nullptr) return {};
    return {reinterpret_cast<const char*>(inside->data()), inside->size()};
  }
  const std::string_view all = file_.bytes();
  require(offset <= all.size() && size <= all.size() - offset,
          "its {} bytes at offset {} lie past the end of the file, which has {} bytes", size,
          offset, all.size());
  return all.substr(offset, size);
}

std::string_view Reader::buffer(uint32_t index) const {
  if (index == 0) return {};
  require(root().buffers() != nullptr && index < root().buffers()->size(), "there is no buffer {}",
          index);
  const wire::Buffer& found = *root().buffers()->Get(index);
  return bytes(found.bytes(), found.offset(), found.size());
}

void Reader::verify(const Table& table) const {
  Verifier part = verifier();
  require(table.VerifyTableStart(part), "its options are damaged");
}

void Reader::charge(int64_t bytes) {
  budget_ -= bytes;
  if (budget_ < 0) {
    support::refuse("decoding the file would take more than {} MiB and {} times its size",
                    kBaseBudget >> 20, kBudgetPerByte);
  }
}

}  // namespace graphferry::frontends::tflite
