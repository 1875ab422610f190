// Connects the user's actions to the converter and to the view.
"use strict";

let converter;
let options;
let selection;
/** What the converter last found in the selection. */
let model;
let currentTask;

/** Runs `work(signal)` in place of the task before it, and shows its failure in `status`. */
async function startTask(status, work) {
  currentTask?.abort();
  currentTask = new AbortController();
  const { signal } = currentTask;
  clearResult();
  byId("convert-status").replaceChildren();
  try {
    await work(signal);
  } catch (failure) {
    if (!signal.aborted) status.replaceChildren(failureNotice(failure));
  }
}

function ask(request, signal, onProgress) {
  const source = {
    path: byId("graph").value || selection.root,
    example: byId("example").value,
    signature: byId("signature").value,
  };
  return converter.ask({ ...source, ...request }, { files: selection.files, signal, onProgress });
}

function hideModel() {
  document.body.style.minHeight = "";
  byId("model").hidden = byId("convert").hidden = true;
  byId("model-status").replaceChildren(busyNotice("inspecting"));
}

function showInspection() {
  showModel(model);
  byId("obstacles").replaceChildren(obstacleNotice(model, applyRemedy));
}

/** Reads the model without options. Unless `isSameFile`, its examples and signatures are new too. */
async function openModel(signal, isSameFile) {
  hideModel();
  if (!isSameFile) for (const id of ["example", "signature"]) offer(byId(id), []);
  model = await ask({ command: "inspect" }, signal);
  if (!isSameFile) {
    offer(byId("example"), model.examples);
    offer(byId("signature"), model.signatures, defaultOption("first-subgraph"));
  }
  options.reset(model.inputs);
  showInspection();
  byId("model-status").replaceChildren();
  byId("convert").hidden = false;
}

/** Starts anew with the files that `gather()` gives. */
function choose(gather) {
  startTask(byId("model-status"), async (signal) => {
    hideModel();
    for (const id of ["graph", "example", "signature"]) offer(byId(id), []);
    const files = await gather();
    await started;
    signal.throwIfAborted();
    selection = new ModelFiles(files);
    offer(byId("graph"), selection.files.map(({ path }) => path), defaultOption("find-graph"));
    await openModel(signal, false);
  });
}

/** Finds the shapes and obstacles that the options lead to. */
function inspectWithOptions() {
  // A field changes as the press on a button takes its focus. If the page then got shorter, it
  // would scroll, and the click would miss.
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  startTask(byId("obstacles"), async (signal) => {
    byId("obstacles").replaceChildren(busyNotice("inspecting"));
    model = await ask({ command: "inspect", ...options.toRequest() }, signal);
    showInspection();
  });
}

function applyRemedy(remedy) {
  options.applyRemedy(remedy);
  byId("start").focus();
  inspectWithOptions();
}

function setConverting(isConverting) {
  const [shown, hidden] = isConverting ? ["cancel", "start"] : ["start", "cancel"];
  const hadFocus = byId("convert").contains(document.activeElement);
  byId("fields").disabled = isConverting;
  byId("progress").hidden = !isConverting;
  byId(hidden).hidden = true;
  byId(shown).hidden = false;
  if (hadFocus) byId(shown).focus({ preventScroll: true });
}

function convert() {
  startTask(byId("convert-status"), async (signal) => {
    const start = performance.now();
    const seconds = () => (performance.now() - start) / 1000;
    const showTime = () => say(byId("time"), "seconds", { seconds: Math.floor(seconds()) });
    const clock = setInterval(showTime, 250);
    showTime();
    byId("obstacles").querySelector(".busy")?.remove();
    showProgress({ activity: "reading", percent: 0 });
    setConverting(true);
    try {
      const output = ModelFiles.stemOf(model.path) + options.extension;
      showResult(await ask({ command: "convert", output, ...options.toRequest() }, signal, showProgress), seconds());
    } finally {
      clearInterval(clock);
      setConverting(false);
    }
  });
}

function cancel() {
  currentTask.abort();
  byId("convert-status").replaceChildren(notice("plain", textOf("span", "cancelled")));
}

function listenForFiles() {
  for (const id of ["files", "folder"]) {
    const input = byId(id);
    byId(`choose-${id}`).onclick = () => input.click();
    input.onchange = () => {
      choose(() => filesOfInput(input));
      input.value = ""; // Choosing the same files again is then a change too.
    };
  }
  byId("try-example").onclick = () => choose(() => started.then(exampleFiles));

  // The whole window takes the drop, since the browser would leave the page for a file that missed.
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  const highlight = (isOn) => byId("drop").classList.toggle("active", isOn);
  addEventListener("dragleave", () => highlight(false));
  addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    highlight(false);
    choose(() => filesOfDrop(event.dataTransfer));
  });
}

function listenToForm() {
  for (const id of ["graph", "example", "signature"])
    byId(id).onchange = () => startTask(byId("model-status"), (signal) => openModel(signal, id !== "graph"));
  byId("options").onchange = inspectWithOptions;
  byId("options").onsubmit = (event) => {
    event.preventDefault();
    convert();
  };
  byId("cancel").onclick = cancel;
}

async function startConverter() {
  const loading = byId("model-status").appendChild(busyNotice("loading"));
  try {
    converter = await Converter.load();
    const { version, targets } = await converter.ask({ command: "about" });
    byId("version").textContent = version;
    options = new Options(targets);
  } catch (error) {
    throw new Failure("no-converter", error.message);
  } finally {
    loading.remove();
  }
}

say(byId("limit"), "limit", { limit: formatBytes(MAX_BYTES) });
setLanguage((location.hash.slice(1) || navigator.language).startsWith("zh"));
byId("language").onclick = () => {
  setLanguage(!isChinese());
  location.replace(isChinese() ? "#zh" : "#en");
};
listenForFiles();
listenToForm();
const started = startConverter();
started.catch((failure) => byId("model-status").replaceChildren(failureNotice(failure)));
