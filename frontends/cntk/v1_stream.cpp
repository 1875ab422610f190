#include "frontends/cntk/v1_stream.h"

#include "support/error.h"
#include "support/limits.h"
#include "support/utf8.h"

namespace graphferry::frontends::cntk {

std::string_view V1Stream::take(size_t bytes) {
  support::require(bytes <= rest_.size(),
                   "the file is cut short: {} more bytes are needed at byte {}", bytes, position());
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(bytes);
  return taken;
}

int64_t V1Stream::checked_count(int64_t count) const {
  support::require(0 <= count && count <= std::ssize(rest_),
                   "the file is cut short or damaged: a list before byte {} has {} entries",
                   position(), count);
  return count;
}

double V1Stream::real(ir::DType dtype) {
  return ir::Tensor::copy_of(dtype, {}, take(size_of(dtype))).to_floats()[0];
}

std::string V1Stream::text() {
  std::u16string units;
  while (const auto unit = read<char16_t>()) units.push_back(unit);
  const std::optional<std::string> text = support::from_utf16(units);
  if (!text) support::fail("the text before byte {} is not UTF-16", position());
  return *text;
}

void V1Stream::skip_narrow_text() {
  while (flag()) continue;
}

support::Ints V1Stream::shape(bool may_be_image) {
  const int64_t rank = read<uint32_t>();
  support::Ints dims;
  if (rank > 0) dims.push_back(read<uint32_t>());
  if (may_be_image && support::all_equal(dims, 0)) {
    const int64_t height = read<uint32_t>();
    return {read<uint32_t>(), rank, height};
  }
  support::require(rank <= support::limits::kRank, "a shape before byte {} has {} axes", position(),
                   rank);
  while (std::ssize(dims) < rank) dims.push_back(read<uint32_t>());
  return dims;
}

support::Ints V1Stream::flags() {
  const std::string_view bytes = take(count());
  return support::map(bytes, [](char byte) -> int64_t { return byte != 0; });
}

ir::Tensor V1Stream::matrix() {
  const char storage = read<char>();
  if (storage == 's') support::refuse("sparse weights are not supported");
  expect("BMAT");
  const int64_t width = size();
  support::require(width == 2 || width == 4 || width == 8, "its weights have {} bytes each", width);
  const ir::DType dtype = width == 2   ? ir::DType::Float16
                          : width == 4 ? ir::DType::Float32
                                       : ir::DType::Float64;
  text();   // The matrix's own name.
  int32();  // Its format, which is always dense.
  const int64_t rows = size();
  const support::Ints shape = {size(), rows};
  const std::string_view data = take(ir::byte_size(dtype, shape));
  expect("EMAT");
  return ir::Tensor::view(dtype, shape, file_.share(data.data()));
}

bool V1Stream::is_at(std::string_view marker) const {
  std::string wide;
  for (char letter : marker) wide.append({letter, '\0'});
  return rest_.starts_with(wide.append(2, '\0'));
}

bool V1Stream::accept(std::string_view marker) {
  if (!is_at(marker)) return false;
  skip(2 * marker.size() + 2);
  return true;
}

void V1Stream::expect(std::string_view marker) {
  support::require(accept(marker), "the file is cut short or damaged: expected {} at byte {}",
                   marker, position());
}

}  // namespace graphferry::frontends::cntk
