// The form's fields, and the request that they stand for.
"use strict";

const RUNTIME_NAMES = {
  "onnxruntime": "ONNX Runtime",
  "openvino": "OpenVINO",
  "opencv4": "OpenCV 4",
  "opencv5": "OpenCV 5",
  "mnn": "MNN",
  "tensorrt": "TensorRT",
  "rknn": "RKNN",
  "paddle": "Paddle Inference",
  "paddle-lite": "Paddle Lite",
};
const FIRST_OPSET = 7;
const LAST_OPSET = 27;

const splitList = (text) => text.split(/[,，]/).map((item) => item.trim()).filter(Boolean);
const defaultOption = (key) => say(new Option("", ""), key);

/** Fills a list with names, and shows its field only if there is a choice. */
function offer(select, names, first) {
  fill(select, [...(first ? [first] : []), ...names.map((name) => new Option(name, name))]);
  select.closest("label").hidden = names.length < 2;
}

class Options {
  #form = byId("options");
  #fields = this.#form.elements;
  #targets;
  /** The shape's field of each input, by name. */
  #shapes = new Map();

  constructor(targets) {
    this.#targets = targets;
    for (let opset = LAST_OPSET; opset >= FIRST_OPSET; opset--) this.#fields.opset.add(new Option(opset));
    byId("formats").addEventListener("change", () => this.#offerTargets());
    this.#offerTargets();
  }

  get extension() {
    return this.#fields.format.value;
  }

  /** Returns to the defaults, for a model with these inputs. */
  reset(inputs) {
    this.#form.reset();
    this.#offerTargets();
    const fieldOf = (shape) =>
      make("input", { type: "text", defaultValue: shape?.join(", ") ?? "", spellcheck: false, autocapitalize: "off" });
    this.#shapes = new Map(inputs.map(({ name, shape }) => [name, fieldOf(shape)]));
    fill(byId("shapes"), [...this.#shapes].map(([name, field]) => make("label", {}, nameOf(name), field)));
    byId("shapes").closest("fieldset").hidden = inputs.length === 0;
  }

  toRequest() {
    const { target, opset, nms, cut, fp16, dequantize, channelsFirst } = this.#fields;
    const edited = [...this.#shapes].filter(([, { value, defaultValue }]) => value.trim() && value !== defaultValue);
    return {
      target: target.value,
      opset: this.extension === ".onnx" && opset.value ? Number(opset.value) : undefined,
      shapes: Object.fromEntries(edited.map(([name, { value }]) => [name, splitList(value)])),
      nms: nms.value,
      outputs: splitList(cut.value),
      fp16: fp16.checked,
      dequantize: dequantize.checked,
      channelsFirst: channelsFirst.checked,
    };
  }

  /** Sets the fields from a remedy, which is command-line flags with their values quoted for a shell. */
  applyRemedy(remedy) {
    for (const [, flag, word] of remedy.matchAll(/--([a-z-]+)[ =]((?:'[^']*'|\\'|[^ '])+)/g)) {
      const value = word.replace(/'([^']*)'|\\'/g, (_, quoted) => quoted ?? "'");
      if (flag === "input-shape") {
        const equals = value.lastIndexOf("=");
        this.#shapes.get(value.slice(0, equals)).value = splitList(value.slice(equals + 1)).join(", ");
      } else {
        this.#fields[flag === "nms" ? "nms" : "cut"].value = value;
        byId("more").open = true;
      }
    }
  }

  #offerTargets() {
    const isOnnx = this.extension === ".onnx";
    const fits = (name) =>
      isOnnx ? !name.startsWith("paddle") : name === "paddle" || (name === "paddle-lite" && this.extension === ".pdmodel");
    const choices = this.#targets.filter(fits).map((name) => new Option(RUNTIME_NAMES[name] ?? name, name));
    fill(this.#fields.target, isOnnx ? [defaultOption("any-target"), ...choices] : choices);
    this.#fields.opset.closest("label").hidden = !isOnnx;
  }
}
