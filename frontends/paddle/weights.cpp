#include "frontends/paddle/weights.h"

#include <cstring>

#include "ir/sparse.h"
#include "program.pb.h"
#include "support/confined_path.h"
#include "support/error.h"
#include "support/placeholder_file.h"

namespace graphferry::frontends::paddle {
namespace {

namespace fs = std::filesystem;
constexpr auto kWeights = support::InputFiles::Role::Weights;

/// A file of tensors, one after another and without names.
class WeightsFile {
 public:
  explicit WeightsFile(support::MappedFile file) : file_(std::move(file)), rest_(file_.bytes()) {
    support::reject_placeholder_file(file_);
    // Python's pickles start with their protocol.
    support::require(!rest_.starts_with('\x80'),
                     "{}: this is a training checkpoint, not the weights of an inference model",
                     file_.path().string());
  }

  ir::Tensor next(const Declaration& parameter) {
    const size_t offset = file_.bytes().size() - rest_.size();
    return support::with_location(
        fmt::format("{}: byte {}, parameter '{}'", file_.path().string(), offset, parameter.name),
        [&] {
          support::require(take<uint32_t>() == 0, "this is not a Paddle tensor");
          if (parameter.is_sparse && !is_at_dense_record()) return read_selected_rows(parameter);
          ir::Tensor tensor = read_dense_record();
          const auto agree = [](int64_t found, int64_t declared) {
            return declared < 0 || found == declared;
          };
          // Quantizers store 8-bit weights under either type. Scalars were once vectors of one.
          const bool same_type = tensor.dtype() == parameter.dtype ||
                                 tensor.dtype() == ir::DType::Int8 ||
                                 parameter.dtype == ir::DType::Int8;
          const bool same_shape = std::ranges::equal(tensor.shape(), parameter.dims, agree) ||
                                  (tensor.size() == 1 && support::all_equal(parameter.dims, 1));
          // A recurrent layer's dropout state is scratch space, saved empty.
          const bool is_scratch =
              tensor.size() == 0 && parameter.name.find("dropout_state") != std::string::npos;
          support::require(
              (same_type && same_shape) || is_scratch,
              "it is {}, but the graph declares {}{}; these may be the weights of another model",
              describe(tensor), name_of(parameter.dtype), ir::to_string(parameter.dims));
          return tensor;
        });
  }

  void require_end() const {
    support::require(
        rest_.empty(),
        "{}: {} bytes are left after the graph's last parameter; these may be the weights "
        "of another model",
        file_.path().string(), rest_.size());
  }

 private:
  std::string_view take(uint64_t count) {
    support::require(count <= rest_.size(),
                     "the file is cut short, or holds the weights of another model");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename Number>
  Number take() {
    Number number = 0;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

  /// Whether a dense record follows, which is how Paddle saves a table that is only declared
  /// sparse. A dense record has no sequence offsets, a version of 0, and then the nonzero size of
  /// its header. At that offset, a sparse record without rows has the upper half of its height,
  /// which is 0.
  bool is_at_dense_record() const {
    constexpr size_t kZeros = sizeof(uint64_t) + sizeof(uint32_t);
    const size_t first = rest_.find_first_not_of('\0');
    return kZeros <= first && first < kZeros + sizeof(uint32_t);
  }

  /// Reads the indices of the stored rows, the table's height and the rows (Paddle 2.6,
  /// paddle/fluid/framework/selected_rows_utils.cc). Other rows become zeros, which is what a
  /// lookup returns for them if it doesn't fail.
  ir::Tensor read_selected_rows(const Declaration& parameter) {
    support::Ints numbers;
    for (auto count = take<uint64_t>(); count > 0; --count) numbers.push_back(take<int64_t>());
    auto height = take<int64_t>();
    const ir::Tensor rows = read_tensor();
    support::require(rows.dtype() == parameter.dtype && rows.rank() == 2 &&
                         rows.dim(0) >= std::ssize(numbers) && parameter.dims.size() == 2 &&
                         rows.dim(1) == parameter.dims[1],
                     "it lists {} rows and holds {}, but the graph declares {}{}", numbers.size(),
                     describe(rows), name_of(parameter.dtype), ir::to_string(parameter.dims));
    for (int64_t number : numbers) height = std::max(height, support::checked_add(number, 1));
    return ir::densify(rows, numbers, {height, rows.dim(1)}, rows.dim(1));
  }

  ir::Tensor read_dense_record() {
    for (auto levels = take<uint64_t>(); levels > 0; --levels)
      take(take<uint64_t>());  // Sequence offsets.
    return read_tensor();
  }

  ir::Tensor read_tensor() {
    support::require(take<uint32_t>() == 0, "this is not a Paddle tensor");
    paddle_wire::TensorHeader header;
    support::require(header.ParseFromString(std::string(take(take<uint32_t>()))),
                     "the tensor's header is damaged");
    const Declaration stored = declare_tensor(
        "", header.element_type(), {header.extents().begin(), header.extents().end()}, false);
    const ir::DType dtype = stored.dtype;
    const support::Ints& shape = stored.dims;
    const ir::Tensor view =
        ir::Tensor::view(dtype, shape, file_.share(take(byte_size(dtype, shape)).data()));
    // Kernels take a boolean to be exactly 0 or 1.
    return dtype == ir::DType::Bool ? view.cast(ir::DType::UInt8).cast(dtype) : view;
  }

  support::MappedFile file_;
  std::string_view rest_;
};

ir::Tensors load_combined(const std::vector<Declaration>& parameters,
                          const support::MappedFile& whole) {
  support::Ints order = support::iota(0, std::ssize(parameters));
  std::ranges::sort(order, {}, [&](int64_t i) -> const std::string& { return parameters[i].name; });
  WeightsFile file(whole);
  ir::Tensors tensors(parameters.size());
  for (int64_t i : order) tensors[i] = file.next(parameters[i]);
  file.require_end();
  return tensors;
}

ir::Tensors load_separate(const std::vector<Declaration>& parameters, const fs::path& folder,
                          const fs::path& graph, support::InputFiles& files) {
  return support::map(parameters, [&](const Declaration& parameter) {
    WeightsFile file(files.open(support::confined_path(folder, parameter.name, graph), kWeights));
    ir::Tensor tensor = file.next(parameter);
    file.require_end();
    return tensor;
  });
}

std::optional<ir::Tensors> load_beside(const std::vector<Declaration>& parameters,
                                       const fs::path& graph, support::InputFiles& files) {
  const fs::path folder = graph.parent_path();
  const auto beside = [&](const char* extension) {
    return fs::path(graph).replace_extension(extension);
  };
  for (const fs::path& path : {beside(".pdiparams"), fs::path(graph) += ".pdiparams",
                               beside(".params"), folder / "__params__", folder / "params"}) {
    if (files.is_file(path)) return load_combined(parameters, files.open(path, kWeights));
  }
  const auto has_file = [&](const Declaration& parameter) {
    return files.is_file(folder / parameter.name);
  };
  if (std::ranges::none_of(parameters, has_file)) return std::nullopt;
  return load_separate(parameters, folder, graph, files);
}

}  // namespace

std::optional<ir::Tensors> load_weights(const std::vector<Declaration>& parameters,
                                        const Location& location, support::InputFiles& files) {
  if (location.held_weights) return load_combined(parameters, *location.held_weights);
  if (!location.weights.empty()) {
    return fs::is_directory(location.weights)
               ? load_separate(parameters, location.weights, location.graph, files)
               : load_combined(parameters, files.open(location.weights, kWeights));
  }
  if (parameters.empty()) return ir::Tensors();
  std::optional<ir::Tensors> weights = load_beside(parameters, location.graph, files);
  return weights ? weights : load_beside(parameters, support::follow_link(location.graph), files);
}

ir::Tensors zero_weights(const std::vector<Declaration>& parameters) {
  return support::map(parameters, [](const Declaration& parameter) {
    const support::Ints shape =
        support::map(parameter.dims, [](int64_t size) { return std::max<int64_t>(size, 0); });
    return ir::lazy_zeros(parameter.dtype, shape);
  });
}

}  // namespace graphferry::frontends::paddle
