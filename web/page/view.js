// Shows the converter's answers. Names from a model enter the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);

/** Makes an element. Strings among its children become text. */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Replaces an element's children. A model may have more of them than a call can take arguments. */
function fill(element, children) {
  element.replaceChildren();
  for (const child of children) element.append(child);
  return element;
}

function notice(tone, title, ...details) {
  const box = make("div", { className: `notice ${tone}` }, title, ...details);
  if (tone === "bad") box.setAttribute("role", "alert");
  return box;
}

const textOf = (tag, key, values) => say(make(tag), key, values);
const nameOf = (name) => make("bdi", { className: "name" }, name);
const busyNotice = (key) => notice("busy", textOf("span", key));

function failureNotice(failure) {
  const { kind = "internal", values, message } = failure;
  return notice("bad", textOf("strong", kind, values), message ? make("pre", { lang: "en" }, message) : "");
}

function warningNotice(warnings) {
  if (warnings.length === 0) return "";
  const items = warnings.map((warning) => make("li", {}, warning));
  return notice("doubt", textOf("strong", "warnings"), fill(make("ul", { lang: "en" }), items));
}

function portItem({ name, type, shape }) {
  const description = type ? `${type}[${shape?.join(", ") ?? "…"}]` : "";
  return make("li", {}, nameOf(name), make("span", { className: "type" }, description));
}

function showModel(model) {
  const operators = Object.entries(model.operators).sort((a, b) => b[1] - a[1]);
  byId("model-path").textContent = model.path.replace(/^\.\//, "");
  byId("model-format").textContent = model.format;
  byId("model-operators").textContent = operators.reduce((sum, [, count]) => sum + count, 0).toLocaleString("en");
  byId("model-weights").textContent = formatBytes(model.weight_bytes);
  fill(byId("inputs"), model.inputs.map(portItem));
  fill(byId("outputs"), model.outputs.map(portItem));
  fill(byId("operators"), operators.map(([name, count]) => make("li", {}, nameOf(name), ` × ${count}`)));
  byId("model-warnings").replaceChildren(warningNotice(model.warnings));
  byId("model").hidden = false;
}

function obstacleNotice({ obstacles, remedy }, applyRemedy) {
  if (obstacles.length === 0) return notice("good", textOf("span", "supported"));
  const items = obstacles.map(({ op, count, reason, first_place: place }) =>
    make("li", {}, nameOf(op), ` × ${count}: ${reason} `, make("small", {}, `(${place})`)),
  );
  const box = notice("bad", textOf("strong", "obstacles"), fill(make("ul", { lang: "en" }), items));
  if (remedy) {
    const button = make("button", { type: "button", onclick: () => applyRemedy(remedy) });
    box.append(textOf("p", "remedy"), make("pre", {}, remedy), say(button, "apply"));
  }
  return box;
}

function showProgress({ activity, percent }) {
  const key = Object.hasOwn(TEXTS, activity) ? activity : "checking";
  // A screen reader would repeat the activity each time that it is set.
  if (byId("activity").dataset.text !== key) say(byId("activity"), key);
  if (percent > 0) byId("bar").value = percent;
  else byId("bar").removeAttribute("value");
}

function downloadLink(file) {
  // As a plain stream of bytes, the file keeps its name, and the browser never displays it.
  const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  return make("a", { className: "button", href, download: file.name });
}

function clearResult() {
  for (const { href, src } of byId("result").querySelectorAll("a, iframe")) URL.revokeObjectURL(href ?? src);
  byId("downloads").replaceChildren();
  byId("report").replaceChildren();
  byId("result").hidden = true;
}

function showReport(report) {
  byId("downloads").append(say(downloadLink(report), "save-report"));
  // The sandbox lets the report sort its table, and keeps it away from this page.
  const src = URL.createObjectURL(new Blob([report], { type: "text/html" }));
  const frame = make("iframe", { sandbox: "allow-scripts", src, title: report.name });
  byId("report").append(textOf("h3", "report"), frame);
}

function showResult(result, seconds) {
  const { verdict, target_format: format, nodes } = result;
  byId("verdict").replaceChildren(
    notice(
      { match: "good", unchecked: "doubt", mismatch: "bad" }[verdict],
      textOf("strong", verdict),
      textOf("p", `${verdict}-detail`, { format, nodes, seconds: seconds.toFixed(1) }),
      result.reason ? make("p", { lang: "en" }, result.reason) : "",
    ),
    warningNotice(result.warnings),
  );
  const report = result.files.find(({ name }) => name === "report.html");
  const written = result.files.filter((file) => file !== report);
  for (const file of written) {
    const link = downloadLink(file);
    link.classList.add("primary", "download");
    link.append(make("bdi", {}, file.name), make("small", {}, formatBytes(file.size)));
    byId("downloads").append(link);
  }
  byId("keep-together").hidden = written.length < 2;
  if (report) showReport(report);
  byId("result").hidden = false;
  byId("result-title").focus({ preventScroll: true });
  byId("result").scrollIntoView();
}
