#include "check/npz.h"

#include <charconv>
#include <cstring>
#include <set>

#include "evaluator/evaluator.h"
#include "support/archive.h"
#include "support/error.h"
#include "support/os/mapped_file.h"
#include "support/placeholder_file.h"

namespace graphferry::checker {
namespace {

using ir::Tensor;
using support::ArchiveReader;

constexpr std::string_view kMagic = "\x93NUMPY";
/// NumPy itself reads no header longer than 10,000 bytes.
constexpr uint32_t kMaxHeaderBytes = 65'536;
/// The highest ratio that deflate, which numpy.savez_compressed uses, can reach.
constexpr uint64_t kMaxCompressionRatio = 1032;

/// NumPy's code for a type, without the byte order: "f4" for float32.
std::string code_of(ir::DType dtype) { return name_of(dtype)[0] + std::to_string(size_of(dtype)); }

/// The Python dictionary that heads an array.
std::string read_header(ArchiveReader& member) {
  const std::string start = member.read(std::min<uint64_t>(member.left(), kMagic.size() + 2));
  support::require(start.starts_with(kMagic), "it is not a NumPy array");
  const std::string digits = member.read(start[kMagic.size()] == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  support::require(length <= kMaxHeaderBytes, "its header has {} bytes", length);
  return member.read(length);
}

/// Returns the rest of the header, starting at the value of `key`.
std::string_view value_in(std::string_view header, std::string_view key) {
  const size_t first = header.find_first_not_of(": ", header.find(':', header.find(key)));
  support::require(first != std::string_view::npos, "its header lacks {}", key);
  return header.substr(first);
}

support::Ints parse_shape(std::string_view text) {
  support::require(text.starts_with('('), "its shape is damaged");
  support::Ints shape;
  for (;;) {  // Python 2 wrote an L after each number.
    text.remove_prefix(std::min(text.find_first_not_of("(L, "), text.size()));
    if (text.starts_with(')')) return shape;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    support::require(error == std::errc(), "its shape is damaged");
    text.remove_prefix(end - text.data());
  }
}

ir::DType parse_dtype(std::string_view code) {
  for (const char* name : {"bool", "float16", "float32", "float64", "int8", "int16", "int32",
                           "int64", "uint8", "uint16", "uint32", "uint64"}) {
    if (const ir::DType dtype = *ir::find_dtype(name); code == code_of(dtype)) return dtype;
  }
  support::require(code != "O",
                   "it holds Python objects; give each array its own name, as in "
                   "numpy.savez(path, **arrays)");
  support::fail("its type '{}' is not one of real numbers or booleans", code);
}

Tensor read_array(ArchiveReader& member) {
  const std::string header = read_header(member);
  support::Ints shape = parse_shape(value_in(header, "'shape'"));
  const bool is_fortran = value_in(header, "'fortran_order'").starts_with("True");
  if (is_fortran) std::ranges::reverse(shape);
  const std::string_view description = value_in(header, "'descr'");
  support::require(description.size() > 2 && description[0] == '\'',
                   "it holds records, not numbers");
  const std::string_view code = description.substr(2, description.find('\'', 2) - 2);
  const bool is_text = code.starts_with('U') && shape.empty();  // It is read as its code points.
  if (is_text) shape = {static_cast<int64_t>(member.left() / 4)};
  const ir::DType dtype = is_text ? ir::DType::UInt32 : parse_dtype(code);

  const ir::Type type(dtype, ir::to_shape(shape));
  const uint64_t size = byte_size(dtype, shape);
  support::require(size == member.left(), "{} bytes don't make a {} array", member.left(),
                   to_string(type));
  Tensor tensor = Tensor::uninitialized(dtype, shape);
  char* bytes = tensor.mutable_data<char>();
  if (size > 0) member.read(bytes, static_cast<size_t>(size));
  for (uint64_t at = 0; description[1] == '>' && at < size; at += size_of(dtype))
    std::reverse(bytes + at, bytes + at + size_of(dtype));
  if (dtype == ir::DType::Bool) tensor = tensor.cast(ir::DType::UInt8).cast(dtype);
  if (!is_fortran) return tensor;
  support::Ints reversed = support::iota(0, tensor.rank());
  std::ranges::reverse(reversed);
  return evaluator::evaluate(ir::Op::Transpose, {{"perm", reversed}}, {tensor})[0];
}

std::string to_npy(const Tensor& tensor) {
  const support::Strings dims =
      support::map(tensor.shape(), [](int64_t dim) { return fmt::format("{},", dim); });
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                   size_of(tensor.dtype()) == 1 ? '|' : '<',
                                   code_of(tensor.dtype()), support::join(dims, " "));
  // The data starts at a multiple of 64 bytes, of which 10 precede the header.
  header.resize((header.size() + 11 + 63) / 64 * 64 - 11, ' ');
  header += '\n';
  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return bytes.append(header).append(tensor.bytes());
}

std::string describe_non_archive(std::string_view bytes) {
  if (bytes.starts_with("PK")) return "it starts like an .npz file, but is cut short or damaged";
  if (bytes.starts_with(kMagic))
    return "this is one array, without a name; save it with numpy.savez(path, NAME=array)";
  return support::describe_placeholder_file(bytes).value_or(
      "this is not an .npz file, as numpy.savez writes");
}

/// Whether the member is a folder or macOS metadata, which zip tools add.
bool is_junk(const ArchiveReader::Member& member) {
  return !member.is_file || member.name.starts_with("__MACOSX/");
}

}  // namespace

std::vector<NamedTensor> read_npz(const std::filesystem::path& path) {
  const support::MappedFile file(path);
  const std::string_view bytes = file.bytes();
  return support::with_location(path.string(), [&] {
    std::optional<ArchiveReader> archive = ArchiveReader::open(bytes, ArchiveReader::Format::Zip);
    if (!archive) support::fail("{}", describe_non_archive(bytes));
    // Limit the total unpacked size, because entries can claim any size and can share their bytes.
    uint64_t room = kMaxCompressionRatio * bytes.size();
    std::vector<NamedTensor> arrays;
    while (const std::optional<ArchiveReader::Member> member = archive->next()) {
      if (is_junk(*member)) continue;
      std::string name = member->name;
      if (name.ends_with(".npy")) name.resize(name.size() - 4);
      support::with_location("array '" + name + "'", [&] {
        support::require(member->size <= room, "it claims {} bytes, more than the file can hold",
                         member->size);
        room -= member->size;
        arrays.push_back({name, read_array(*archive)});
      });
    }
    return arrays;
  });
}

void write_npz(const std::filesystem::path& path, const std::vector<NamedTensor>& arrays) {
  support::StagedFile file(path);
  write_npz(file, arrays);
  file.commit();
}

void write_npz(support::StagedFile& file, const std::vector<NamedTensor>& arrays) {
  support::ZipWriter archive([&](std::string_view bytes) { file.write(bytes); });
  std::set<std::string> names;
  for (const NamedTensor& array : arrays) {
    std::string name = array.name;
    for (int repeat = 2; !names.insert(name).second; ++repeat)
      name = fmt::format("{}.{}", array.name, repeat);
    archive.add(name + ".npy", to_npy(array.tensor));
  }
  archive.finish();
}

}  // namespace graphferry::checker
