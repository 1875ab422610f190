// Runs the converter on one request. pack.py puts this after Emscripten's script, which defines
// createProgram. The files are in a file system in memory, which ends with the worker.

const INPUT_FOLDER = "/source";
const OUTPUT_FOLDER = "/converted";

async function copyIn(FS, files) {
  FS.mkdir(INPUT_FOLDER);
  FS.chdir(INPUT_FOLDER);
  for (const { path, file } of files) {
    FS.mkdirTree(`${INPUT_FOLDER}/${path.slice(0, path.lastIndexOf("/") + 1)}`);
    FS.writeFile(path, new Uint8Array(await file.arrayBuffer()), { canOwn: true });
  }
}

function copyOut(FS) {
  return FS.readdir(OUTPUT_FOLDER)
    .filter((name) => !name.startsWith("."))
    .map((name) => new File([FS.readFile(`${OUTPUT_FOLDER}/${name}`)], name));
}

function relayProgress(line) {
  const [, percent, activity] = line.match(/^progress (\d+) (.*)/) ?? [];
  if (activity) postMessage({ progress: { activity, percent: Number(percent) } });
  else console.error(line);
}

async function run({ module, request, files }) {
  const lines = [];
  const program = await new Promise((resolve, reject) => {
    createProgram({
      instantiateWasm(imports, receive) {
        WebAssembly.instantiate(module, imports).then((instance) => receive(instance, module), reject);
      },
      print: (line) => lines.push(line),
      printErr: relayProgress,
    }).then(resolve, reject);
  });
  await copyIn(program.FS, files);
  program.FS.mkdir(OUTPUT_FOLDER);
  const outputs = { output: `${OUTPUT_FOLDER}/${request.output}`, report: `${OUTPUT_FOLDER}/report.html` };
  program.callMain([JSON.stringify({ ...request, ...outputs })]);
  return { ...JSON.parse(lines.join("\n")), files: copyOut(program.FS) };
}

/** Names the failures that the browser raises, and that the converter therefore can't report. */
function kindOf(error) {
  if (["NotReadableError", "NotFoundError"].includes(error.name)) return "unreadable";
  if (/call stack|too much recursion|stack overflow/i.test(error.message)) return "too-deep";
  if (/allocation failed|out of memory/i.test(error.message)) return "no-memory";
  return "internal";
}

onmessage = async ({ data }) => {
  try {
    postMessage({ answer: await run(data) });
  } catch (error) {
    postMessage({ answer: { error: kindOf(error), message: String(error.message ?? error) } });
  }
};
