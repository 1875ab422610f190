#pragma once

#include <random>
#include <string>

// Mutations that keep a file's syntax valid, so that they reach the code behind the parser.
// libFuzzer's own byte mutations test the parser.
namespace graphferry::fuzz {

using Engine = std::minstd_rand;

/// Changes, drops or repeats one field of a protobuf message, or of a message within it.
void mutate_message(std::string& bytes, Engine& engine);
/// Changes one number of JSON, YAML or Python, or puts one of its words in place of another.
void mutate_text(std::string& text, Engine& engine);
/// Overwrites four or eight bytes with a number.
void mutate_binary(std::string& bytes, Engine& engine);

}  // namespace graphferry::fuzz
