// Runs the example model on an image of a row, then converts it.
// usage: classify examples/shapes shapes.onnx

#include <graphferry/model.h>

#include <algorithm>
#include <array>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const graphferry::Model model = graphferry::load({.path = argv[1]});

  constexpr int64_t kSide = 16;
  std::vector<float> pixels(kSide * kSide);
  std::fill_n(pixels.begin() + 8 * kSide, kSide, 1.0F);
  const auto image = graphferry::Array::of("float32", {1, 1, kSide, kSide}, pixels);
  const std::vector<float> scores = model.run({image})[0].values<float>();
  constexpr std::array kLabels = {"row", "column", "diagonal"};
  std::cout << "It is a " << kLabels.at(std::ranges::max_element(scores) - scores.begin()) << ".\n";

  const graphferry::ConvertResult result = model.convert(argv[2]);
  if (result.check.verdict == graphferry::Verdict::Mismatch) return 1;
  std::cout << "Wrote " << result.target_format << ".\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
