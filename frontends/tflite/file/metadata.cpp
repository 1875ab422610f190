#include "frontends/tflite/file/metadata.h"

#include <fmt/format.h>
#include <metadata_generated.h>

#include "frontends/tflite/file/attachments.h"
#include "frontends/tflite/file/reader.h"
#include "support/error.h"
#include "support/utf8.h"

namespace graphferry::frontends::tflite {
namespace {

namespace about = wire::about;

constexpr size_t kMaxBytes = size_t{64} << 20;

class Collector {
 public:
  explicit Collector(std::string_view file) : attachments_(file) {}

  void add_text(const std::string& key, const flatbuffers::String* text) {
    if (text != nullptr) add(key, text->string_view());
  }

  void add_ports(const std::vector<const about::Port*>& ports, const support::Strings& names) {
    for (size_t i = 0; i < std::min(ports.size(), names.size()); ++i) {
      const std::string prefix = names[i] + ".";
      add_text(prefix + "description", ports[i]->description());
      for (const about::Step* step : tables_of(ports[i]->steps())) {
        if (const about::Normalization* found = step->processing_as_Normalization()) {
          add(prefix + "mean", fmt::to_string(fmt::join(elements_of<float>(found->mean()), ",")));
          add(prefix + "std",
              fmt::to_string(fmt::join(elements_of<float>(found->deviation()), ",")));
        }
      }
      for (const about::Attachment* file : tables_of(ports[i]->attachments())) {
        if (file->name() == nullptr) continue;
        if (file->role() == about::Role::AxisLabels || file->role() == about::Role::ValueLabels)
          add_file(prefix + "labels", file->name()->str());
        if (file->role() == about::Role::Vocabulary)
          add_file(prefix + "vocabulary", file->name()->str());
      }
    }
  }

  /// Adds a file of labels that the metadata doesn't assign to an output.
  void add_unassigned_labels() {
    if (std::ranges::any_of(entries,
                            [](const auto& entry) { return entry.first.ends_with(".labels"); }))
      return;
    for (const std::string& name : attachments_.names()) {
      if (name.find("label") != std::string::npos) add_file("labels", name);
    }
  }

  std::map<std::string, std::string> entries;

 private:
  /// Keeps the first file for a key, since any others are translations.
  void add_file(const std::string& key, const std::string& name) {
    if (entries.contains(key)) return;
    if (const std::optional<std::string> text = attachments_.read(name, budget_)) add(key, *text);
  }

  void add(const std::string& key, std::string_view text) {
    support::require(text.size() <= budget_, "it has more than {} MiB", kMaxBytes >> 20);
    budget_ -= text.size();
    if (!text.empty()) entries.emplace(key, support::escape_non_utf8(text));
  }

  Attachments attachments_;
  size_t budget_ = kMaxBytes;
};

}  // namespace

std::map<std::string, std::string> read_metadata(std::string_view file, std::string_view buffer,
                                                 const support::Strings& inputs,
                                                 const support::Strings& outputs) {
  Collector collector(file);
  if (!buffer.empty()) {
    support::require(buffer.size() <= kMaxBytes, "it has more than {} MiB", kMaxBytes >> 20);
    const std::vector<uint8_t> aligned(buffer.begin(), buffer.end());
    flatbuffers::Verifier verifier(aligned.data(), aligned.size());
    support::require(about::VerifyModelBuffer(verifier), "the buffer TFLITE_METADATA is damaged");
    const about::Model& model = *about::GetModel(aligned.data());
    collector.add_text("name", model.name());
    collector.add_text("description", model.description());
    collector.add_text("version", model.version());
    collector.add_text("author", model.author());
    collector.add_text("license", model.license());
    for (const about::Graph* graph : support::sublist(tables_of(model.graphs()), 0, 1)) {
      collector.add_ports(tables_of(graph->inputs()), inputs);
      collector.add_ports(tables_of(graph->outputs()), outputs);
    }
  }
  collector.add_unassigned_labels();
  return std::move(collector.entries);
}

}  // namespace graphferry::frontends::tflite
