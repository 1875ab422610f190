#include "api/npz.h"

#include <zip.h>

#include <charconv>
#include <cstring>
#include <set>

#include "evaluator/evaluator.h"
#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace graphferry::api {
namespace {

using ir::Tensor;
using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::string_view kMagic = "\x93NUMPY";

/// NumPy's code for a type, without the byte order: "f4" for float32.
std::string code_of(ir::DType dtype) { return name_of(dtype)[0] + std::to_string(size_of(dtype)); }

/// The text of one entry of the Python dictionary that heads an array, between its delimiters.
std::string_view header_entry(std::string_view header, std::string_view key, char open,
                              char close) {
  const size_t first = header.find(open, header.find(':', header.find(key)));
  const size_t last = first == std::string_view::npos ? first : header.find(close, first + 1);
  ir::require(last != std::string_view::npos, "its header lacks {}", key);
  return header.substr(first + 1, last - first - 1);
}

ir::DType parse_dtype(std::string_view description) {
  for (const char* name : {"bool", "float16", "float32", "float64", "int8", "int16", "int32",
                           "int64", "uint8", "uint16", "uint32", "uint64"}) {
    const ir::DType dtype = *ir::find_dtype(name);
    if (description == (size_of(dtype) == 1 ? "|" : "<") + code_of(dtype)) return dtype;
  }
  ir::fail("its type '{}' is not one of little-endian numbers", description);
}

Tensor parse_npy(std::string_view bytes) {
  ir::require(bytes.starts_with(kMagic) && bytes.size() >= 12, "it is not a NumPy array");
  const size_t length_size = bytes[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 8, length_size);
  ir::require(length <= bytes.size() - 8 - length_size, "it is cut short");
  const std::string_view header = bytes.substr(8 + length_size, length);

  ir::Ints shape;
  const std::string_view extents = header_entry(header, "'shape'", '(', ')');
  for (const char* next = extents.data(); next < extents.data() + extents.size(); ++next) {
    int64_t extent = 0;
    const std::from_chars_result parsed =
        std::from_chars(next, extents.data() + extents.size(), extent);
    if (parsed.ec == std::errc()) shape.push_back(extent);
    next = parsed.ptr;
  }
  const bool is_fortran = header_entry(header, "'fortran_order'", ' ', ',') == "True";
  if (is_fortran) std::ranges::reverse(shape);
  const std::string_view description = header_entry(header, "'descr'", '\'', '\'');
  if (description.starts_with("<U") && shape.empty()) {  // One string, as its code points.
    const std::string_view text = bytes.substr(8 + length_size + length);
    return Tensor::copy_of(ir::DType::UInt32, {std::ssize(text) / 4}, text);
  }
  const ir::DType dtype = parse_dtype(description);
  Tensor tensor = Tensor::copy_of(dtype, shape, bytes.substr(8 + length_size + length));
  if (dtype == ir::DType::Bool) tensor = tensor.cast(ir::DType::UInt8).cast(dtype);
  if (!is_fortran) return tensor;
  ir::Ints reversed = ir::iota(0, tensor.rank());
  std::ranges::reverse(reversed);
  return evaluator::evaluate(ir::Op::Transpose, {{"perm", reversed}}, {tensor})[0];
}

std::string to_npy(const Tensor& tensor) {
  const ir::Strings extents =
      ir::map(tensor.shape(), [](int64_t extent) { return fmt::format("{},", extent); });
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                   size_of(tensor.dtype()) == 1 ? '|' : '<',
                                   code_of(tensor.dtype()), ir::join(extents, " "));
  // The data starts at a multiple of 64 bytes, of which 10 precede the header.
  header.resize((header.size() + 11 + 63) / 64 * 64 - 11, ' ');
  header += '\n';
  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return bytes.append(header).append(tensor.bytes());
}

Archive open_archive(const std::filesystem::path& path, int flags) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
  if (archive) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = code == ZIP_ER_NOZIP ? "this is not an .npz file, as numpy.savez writes"
                                                 : zip_error_strerror(&error);
  zip_error_fini(&error);
  ir::fail("{}", cause);
}

std::string read_entry(zip_t* archive, const zip_stat_t& entry) {
  ir::require(entry.size <= ir::limits::kTensorBytes, "it has {} bytes, which is over the limit",
              entry.size);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive, entry.index, 0), zip_fclose);
  std::string bytes(entry.size + 1,
                    '\0');  // Reading past the end makes libzip verify the checksum.
  const bool is_whole =
      file &&
      zip_fread(file.get(), bytes.data(), bytes.size()) == static_cast<zip_int64_t>(entry.size) &&
      zip_fread(file.get(), &bytes.back(), 1) == 0;
  ir::require(is_whole, "it is damaged");
  bytes.pop_back();
  return bytes;
}

}  // namespace

std::vector<NamedTensor> read_npz(const std::filesystem::path& path) {
  return ir::at_place(path.string(), [&] {
    const Archive archive = open_archive(path, ZIP_RDONLY);
    std::vector<NamedTensor> arrays;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
      zip_stat_t entry;
      ir::require(zip_stat_index(archive.get(), i, 0, &entry) == 0, "entry {} is damaged", i);
      std::string name = entry.name;
      if (name.ends_with(".npy")) name.resize(name.size() - 4);
      arrays.push_back({name, ir::at_place("array '" + name + "'", [&] {
                          return parse_npy(read_entry(archive.get(), entry));
                        })});
    }
    return arrays;
  });
}

void write_npz(const std::filesystem::path& path, const std::vector<NamedTensor>& arrays) {
  const ir::Strings contents =
      ir::map(arrays, [](const NamedTensor& array) { return to_npy(array.tensor); });
  ir::at_place(path.string(), [&] {
    Archive archive = open_archive(path, ZIP_CREATE | ZIP_TRUNCATE);
    std::set<std::string> names;
    for (size_t i = 0; i < arrays.size(); ++i) {
      std::string name = arrays[i].name;
      for (int repeat = 2; !names.insert(name).second; ++repeat)
        name = fmt::format("{}.{}", arrays[i].name, repeat);
      zip_source_t* source =
          zip_source_buffer(archive.get(), contents[i].data(), contents[i].size(), 0);
      const zip_int64_t index =
          zip_file_add(archive.get(), (name + ".npy").c_str(), source, ZIP_FL_ENC_GUESS);
      if (index < 0) zip_source_free(source);
      if (index < 0 || zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) != 0)
        ir::fail("{}", zip_strerror(archive.get()));
    }
    // Only now does libzip write, to a temporary file that it then renames.
    if (zip_close(archive.get()) != 0) ir::fail("can't write: {}", zip_strerror(archive.get()));
    std::ignore = archive.release();
  });
}

}  // namespace graphferry::api
