# Script mode: writes OUTPUT, a C++ file that holds the text of each of FILES, named relative to ROOT.
string(REPLACE "|" ";" FILES "${FILES}")
set(entries "")
foreach(file IN LISTS FILES)
  file(READ "${ROOT}/${file}" text)
  string(APPEND entries "      {\"${file}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"mappings/embedded.h\"

std::vector<graphferry::mappings::TableFile> graphferry::mappings::embedded_files() {
  return {
${entries}  };
}
")
