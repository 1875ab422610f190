#include "driver/foreign.h"

#include <algorithm>
#include <array>
#include <set>

#include "support/error.h"
#include "support/lists.h"
#include "support/os/mapped_file.h"
#include "support/placeholder_file.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::string_view kZip = "this is a zip archive; name it if the model is there";
constexpr std::string_view kTar = "this is a tar archive; name it if the model is there";
constexpr std::string_view kArchive =
    "this is a kind of archive that graphferry doesn't read; unpack it, and name the model in it";
constexpr std::string_view kPyTorch =
    "this is a PyTorch file, which graphferry doesn't read; export its model with "
    "torch.onnx.export";
constexpr std::string_view kTensorFlow =
    "this is a TensorFlow or Keras model, which graphferry doesn't read; convert it to ONNX with "
    "tf2onnx";
constexpr std::string_view kArrays =
    "this holds NumPy arrays, not a model; data for a model goes after --inputs";
constexpr std::string_view kUtf16 = "this is text in UTF-16; save it as UTF-8";

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view advice;
  /// Bytes that must also appear near the start or the end of the file.
  std::string_view mark = {};
};

/// Signatures of files that we can't read. The first match wins.
constexpr auto kSignatures = std::to_array<Signature>({
    {0, "PK\3\4", kPyTorch, "/data.pkl"},
    {0, "PK\3\4", kTensorFlow, "model.weights.h5"},
    {0, "PK\3\4", kArrays, ".npyPK\5\6"},
    {0, "PK\3\4", kZip},
    {0, "\0\0PK\3\4"sv, kZip},  // MediaPipe's .task files.
    {0, "\x1F\x8B", kTar},
    {0, "BZh", kArchive},
    {1, "7zXZ", kArchive},
    {0, "\x28\xB5\x2F\xFD", kArchive},
    {0, "7z\xBC\xAF", kArchive},
    {0, "Rar!", kArchive},
    {257, "ustar", kTar},
    {0, "\x93NUMPY", kArrays},
    {0, "\xFF\xFE", kUtf16},
    {0, "\xFE\xFF", kUtf16},
    {0, "\x80\x02\x8A\x0A\x6C\xFC\x9C\x46", kPyTorch},
    {0, "\x08\x01\x12", kTensorFlow, "serve"},
    {0, "\x0A", kTensorFlow, "\x12\x0BPlaceholder"},
    {0, "\x89HDF", kTensorFlow},
    {4, "ORTM", "this is in onnxruntime's own format; give the .onnx file that it was made from"},
    {0, "GGUF", "this is a GGUF file, which has weights but no graph"},
    {8, "{\"",
     "this is a safetensors file, which has weights but no graph; export their model to ONNX",
     "\"data_offsets\""},
    {0, "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"sv,
     "it starts with nothing but zeros, as an unfinished download may; download it again"},
    {0, "\0\0\0\0"sv,
     "this looks like Paddle weights, which have no graph; give the .pdmodel or .json file"},
    {0, "\x80",
     "this is a pickled checkpoint, such as a .pdparams file, which has weights but no graph; load "
     "it into its model, and export that with paddle.jit.save or torch.onnx.export"},
});

bool fits(const Signature& signature, std::string_view bytes) {
  const size_t reach = std::min<size_t>(bytes.size(), 1 << 20);
  const auto is_marked = [&](size_t from) {
    return bytes.substr(from, reach).find(signature.mark) != std::string_view::npos;
  };
  return bytes.substr(std::min(signature.offset, bytes.size())).starts_with(signature.bytes) &&
         (is_marked(0) || is_marked(bytes.size() - reach));
}

std::optional<std::string> advice_for(std::string_view bytes) {
  if (bytes.empty()) return "the file is empty";
  for (const Signature& signature : kSignatures) {
    if (fits(signature, bytes)) return std::string(signature.advice);
  }
  return support::describe_placeholder_file(bytes);
}

}  // namespace

std::optional<support::ArchiveReader::Format> archive_format_of(std::string_view bytes) {
  const auto found = std::ranges::find_if(
      kSignatures, [&](const Signature& signature) { return fits(signature, bytes); });
  if (found == kSignatures.end()) return std::nullopt;
  if (found->advice == kZip) return support::ArchiveReader::Format::Zip;
  if (found->advice == kTar) return support::ArchiveReader::Format::Tar;
  return std::nullopt;
}

std::string describe_foreign(std::string_view bytes) {
  if (archive_format_of(bytes)) return std::string(kArchive);  // It has failed to open as one.
  return advice_for(bytes).value_or("this is not a Paddle, CNTK, NNAPI, TFLite or ONNX model");
}

std::string describe_foreign_folder(const fs::path& folder) {
  constexpr int64_t kMaxNotes = 5;
  support::Strings files, folders;
  for (const fs::path& path :
       std::set<fs::path>(fs::directory_iterator(folder), fs::directory_iterator())) {
    const std::string name = path.filename().string();
    if (name.starts_with('.')) continue;
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      folders.push_back(
          fmt::format("\n  {}: this is a folder; name it if the model is there", name));
      continue;
    }
    try {
      if (const std::optional<std::string> advice = advice_for(support::MappedFile(path).bytes()))
        files.push_back(fmt::format("\n  {}: {}", name, *advice));
    } catch (const support::Error& error) {
      files.push_back(fmt::format("\n  {}", error.what()));
    }
  }
  return "the folder holds no model" +
         support::join(support::sublist(support::concatenated(files, folders), 0, kMaxNotes), "");
}

}  // namespace graphferry::driver
