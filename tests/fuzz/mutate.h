#pragma once

#include <random>
#include <string>

// Changes that keep a file's syntax whole, so that they get past its parser to what gives it
// meaning. libFuzzer's own changes to the bytes see to the parser.
namespace graphferry::fuzz {

using Engine = std::minstd_rand;

/// Changes, drops or repeats one field of a protobuf message, or of a message within it.
void mutate_message(std::string& bytes, Engine& engine);
/// Changes one number of JSON, YAML or Python, or puts one of its words in place of another.
void mutate_text(std::string& text, Engine& engine);
/// Overwrites four or eight bytes with a number.
void mutate_binary(std::string& bytes, Engine& engine);

}  // namespace graphferry::fuzz
