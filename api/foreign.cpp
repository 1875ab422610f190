#include "api/foreign.h"

#include <algorithm>
#include <array>

namespace graphferry::api {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kWebPage =
    "this is a web page, not the model that it was meant to lead to; download the raw file";
constexpr std::string_view kArchive = "this is an archive; unpack it, and give the model within";

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view advice;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "version https://git-lfs",
     "this is a Git LFS pointer, not the file itself; run `git lfs pull`"},
    {0, "\x1F\x8B", kArchive},
    {0, "PK\3\4", kArchive},
    {0, "7z\xBC\xAF", kArchive},
    {0, "Rar!", kArchive},
    {257, "ustar", kArchive},
    {4, "TFL3",
     "this is a TensorFlow Lite model, which graphferry doesn't read; convert it to ONNX with "
     "tf2onnx"},
    {0, "\x89HDF",
     "this is an HDF5 file, such as a Keras model, which graphferry doesn't read; convert it to "
     "ONNX with tf2onnx"},
    {0, "\0\0\0\0"sv,
     "this looks like Paddle weights, which have no graph; give the .pdmodel or .json file"},
    {0, "\x80",
     "this is a pickled checkpoint, such as a .pdparams file, which has weights but no graph; load "
     "it into its model, and "
     "export that with paddle.jit.save or torch.onnx.export"},
});

}  // namespace

std::string describe_foreign(std::string_view bytes) {
  if (bytes.empty()) return "the file is empty";
  const std::string_view start = bytes.substr(0, 512);
  if (start.starts_with("PK") && start.find("data.pkl") != std::string_view::npos)
    return "this is a PyTorch file, which graphferry doesn't read; export its model with "
           "torch.onnx.export";
  for (const Signature& signature : kSignatures) {
    if (start.substr(std::min(signature.offset, start.size())).starts_with(signature.bytes))
      return std::string(signature.advice);
  }
  for (std::string_view tag : {"<!DOCTYPE html"sv, "<!doctype html"sv, "<html"sv}) {
    if (start.find(tag) != std::string_view::npos) return std::string(kWebPage);
  }
  return "this is not a Paddle, CNTK, NNAPI or ONNX model";
}

}  // namespace graphferry::api
