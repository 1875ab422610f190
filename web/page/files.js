// Gathers the files that the user chose or dropped, as a list of {path, file}.
"use strict";

// The source and the converted model must both fit in the converter's 2 GiB, beside the check's tensors.
const MAX_BYTES = 500e6;
const MAX_FILES = 10000;

function requireFewFiles(count) {
  if (count > MAX_FILES) throw new Failure("too-many", "", { limit: MAX_FILES.toLocaleString("en") });
}

function filesOfInput(input) {
  return [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

async function addEntry(entry, files) {
  if (entry.isFile) {
    files.push({ path: entry.fullPath.slice(1), file: await new Promise((...settle) => entry.file(...settle)) });
    requireFewFiles(files.length);
    return;
  }
  const reader = entry.createReader();
  for (;;) {
    const batch = await new Promise((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return;
    for (const child of batch) if (!child.name.startsWith(".")) await addEntry(child, files);
  }
}

async function filesOfDrop(transfer) {
  // The items are valid only until the first await.
  const items = [...transfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = [];
  try {
    for (const { entry, file } of items) {
      if (entry?.isDirectory) await addEntry(entry, files);
      else files.push({ path: file.name, file });
    }
  } catch (error) {
    throw error instanceof Failure ? error : new Failure("unreadable-folder");
  }
  return files;
}

function exampleFiles() {
  return Object.entries(PACKED.example).map(([path, text]) => ({ path, file: new Blob([decodeBase64(text)]) }));
}

function formatBytes(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** The files of one model. It refuses them, without reading any, if they exceed the limits. */
class ModelFiles {
  constructor(chosen) {
    // What is hidden within a folder, such as .git, is no part of a model.
    this.files = chosen.filter(({ path }) => !path.includes("/.")).sort((a, b) => a.path.localeCompare(b.path));
    if (this.files.length === 0) throw new Failure("empty");
    requireFewFiles(this.files.length);
    this.bytes = this.files.reduce((sum, { file }) => sum + file.size, 0);
    if (this.bytes > MAX_BYTES) {
      const size = formatBytes(Math.ceil(this.bytes / 1e6) * 1e6); // Rounded up, it never equals the limit.
      throw new Failure("too-large", "", { size, limit: formatBytes(MAX_BYTES) });
    }
  }

  /** The only file, or the innermost folder that holds them all, where the converter finds the model. */
  get root() {
    const [first, ...others] = this.files.map(({ path }) => path.split("/"));
    const end = first.findIndex((part, i) => others.some((parts) => parts[i] !== part));
    return (end < 0 ? first : first.slice(0, end)).join("/") || ".";
  }

  /** A name for the outputs that is valid on every system, from the path of the model's graph. */
  static stemOf(path) {
    const [file, folder] = path.split("/").reverse();
    const stem = file.replace(/(\.mod)?\.[^.]*$/, "");
    const isGeneric = /^(_*model_*|inference)$/.test(stem) && folder && folder !== ".";
    const words = (isGeneric ? folder : stem).match(/[\p{L}\p{N}][\p{L}\p{N}.-]*/gu) ?? ["model"];
    return [...words.join("_")].slice(0, 60).join("");
  }
}
