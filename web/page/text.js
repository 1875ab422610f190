// The page's words, in English and in Chinese. A language model wrote the Chinese, as the footer says.
"use strict";

const TEXTS = {
  "title": ["graphferry: convert a model in your browser", "graphferry：在浏览器中转换模型"],
  "headline": ["Convert a model, and check the result", "转换模型，并校验结果"],
  "summary": [
    "From Paddle, CNTK, TFLite, NNAPI or ONNX, to ONNX or Paddle. Both models are run, and their outputs compared.",
    "将 Paddle、CNTK、TFLite、NNAPI 或 ONNX 模型转换为 ONNX 或 Paddle，并运行两个模型、比较其输出。",
  ],
  "privacy": ["Your model never leaves this browser.", "模型不会离开您的浏览器。"],
  "other-language": ["中文", "English"],
  "language-note": ["", "本页中文由 AI 模型翻译。转换器的消息和校验报告为英文。"],
  "licenses": ["Licences", "许可证"],

  "step-model": ["Choose a model", "选择模型"],
  "drop": ["Drop a model’s files or its folder here", "将模型文件或文件夹拖到这里"],
  "limit": ["Up to {limit} in all. Include the weights.", "总大小不超过 {limit}，请包含权重文件。"],
  "choose-files": ["Choose files", "选择文件"],
  "choose-folder": ["Choose a folder", "选择文件夹"],
  "try-example": ["Try an example", "试用示例"],
  "loading": ["Loading the converter…", "正在加载转换器…"],
  "inspecting": ["Reading the model…", "正在读取模型…"],
  "graph": ["Model file", "模型文件"],
  "find-graph": ["Find it automatically", "自动查找"],
  "example": ["Example", "示例"],
  "signature": ["Signature", "签名"],
  "first-subgraph": ["The first subgraph", "第一个子图"],
  "format": ["Format", "格式"],
  "operators": ["Operators", "算子"],
  "weights": ["Weights", "权重"],
  "inputs": ["Inputs", "输入"],
  "outputs": ["Outputs", "输出"],
  "operator-list": ["Operators by type", "算子明细"],
  "warnings": ["Warnings", "警告"],

  "step-convert": ["Choose what to write", "选择输出"],
  "target": ["Target runtime", "目标运行时"],
  "any-target": ["Default", "默认"],
  "opset": ["Opset", "算子集（opset）"],
  "automatic": ["Automatic", "自动"],
  "shapes": ["Input shapes", "输入形状"],
  "shapes-hint": [
    "A number fixes a dimension. A name such as N leaves it dynamic.",
    "数字表示固定维度，N 之类的名称表示动态维度。",
  ],
  "more": ["More options", "更多选项"],
  "fp16": ["Half precision", "半精度"],
  "dequantize": ["Turn a quantized model into floats", "将量化模型转为浮点模型"],
  "channels-first": ["Channels first in inputs and outputs", "输入和输出改为通道在前"],
  "nms": ["Non-maximum suppression", "非极大值抑制"],
  "nms-exact": ["Exactly the source’s", "与源模型完全一致"],
  "nms-standard": ["The standard operator", "标准算子"],
  "nms-none": ["Cut the model before it", "在其之前截断模型"],
  "cut": ["End at these tensors", "在这些张量处截断"],
  "supported": ["Every operator is supported.", "所有算子均受支持。"],
  "obstacles": ["What blocks the conversion", "以下问题导致无法转换"],
  "remedy": ["It converts with these options:", "使用以下选项即可转换："],
  "apply": ["Use them", "使用这些选项"],
  "convert": ["Convert and check", "转换并校验"],
  "cancel": ["Cancel", "取消"],
  "cancelled": ["Cancelled. Nothing was written.", "已取消，未生成任何文件。"],
  "seconds": ["{seconds} s", "{seconds} 秒"],

  // The activities that the converter reports.
  "reading": ["Reading the model", "正在读取模型"],
  "converting": ["Converting", "正在转换"],
  "running the source": ["Running the source", "正在运行源模型"],
  "running the converted model": ["Running the converted model", "正在运行转换后的模型"],
  "running the model in floats": ["Running the model in floats", "正在以浮点运行模型"],
  "tracing the source": ["Tracing the source", "正在追踪源模型"],
  "tracing branches and loops": ["Tracing branches and loops", "正在追踪分支和循环"],
  "looking for a remedy": ["Looking for a remedy", "正在寻找解决办法"],
  "checking": ["Checking", "正在校验"],

  "step-result": ["Download the result", "下载结果"],
  "match": ["The outputs match", "输出一致"],
  "match-detail": ["{format}, {nodes} nodes, in {seconds}\u00a0s.", "{format}，{nodes} 个节点，用时 {seconds}\u00a0秒。"],
  "unchecked": ["Converted, but not checked", "已转换，但未经校验"],
  "unchecked-detail": [
    "{format}, {nodes} nodes. Test it before you rely on it.",
    "{format}，{nodes} 个节点。使用前请自行测试。",
  ],
  "mismatch": ["The outputs differ", "输出不一致"],
  "mismatch-detail": [
    "The converted model is withheld. The report shows where it goes wrong.",
    "因此不提供转换后的模型。出错位置见校验报告。",
  ],
  "keep-together": ["Download both files, and keep them in one folder.", "请下载这两个文件，并放在同一文件夹中。"],
  "report": ["The check’s report", "校验报告"],
  "save-report": ["Save the report", "保存报告"],

  // The kinds of Failure.
  "bad-input": ["A file or an option is wrong", "文件或选项有误"],
  "unsupported": ["This model can’t be converted", "无法转换此模型"],
  "internal": ["graphferry failed. Please report this bug.", "graphferry 内部出错，请报告此问题。"],
  "empty": ["There are no files in what you chose.", "所选内容中没有文件。"],
  "too-large": [
    "These files hold {size}, and this page takes at most {limit}. The graphferry command converts larger models.",
    "所选文件共 {size}，超过本页面 {limit} 的上限。更大的模型请使用 graphferry 命令行转换。",
  ],
  "too-many": [
    "This page takes at most {limit} files. Choose only the model’s own.",
    "本页面最多接受 {limit} 个文件，请只选择模型自身的文件。",
  ],
  "too-deep": [
    "This model is nested too deeply for the browser. Use the graphferry command.",
    "此模型嵌套过深，浏览器无法处理。请使用 graphferry 命令行。",
  ],
  "no-memory": [
    "The browser has too little memory for this model. Use the graphferry command.",
    "浏览器内存不足，无法处理此模型。请使用 graphferry 命令行。",
  ],
  "unreadable": [
    "A file has changed or can’t be read. Choose the files again.",
    "有文件已更改或无法读取，请重新选择。",
  ],
  "unreadable-folder": [
    "The browser can’t read the dropped folder. Use “Choose a folder”.",
    "浏览器无法读取拖入的文件夹，请使用“选择文件夹”。",
  ],
  "no-converter": [
    "The converter didn’t start. It needs all of this page’s files, and a current browser with WebAssembly.",
    "转换器未能启动。它需要本页面的全部文件，以及支持 WebAssembly 的新版浏览器。",
  ],
};

const isChinese = () => document.documentElement.lang !== "en";

function translate(element) {
  const values = JSON.parse(element.dataset.values ?? "{}");
  const text = TEXTS[element.dataset.text][Number(isChinese())];
  element.textContent = text.replace(/{(\w+)}/g, (_, name) => values[name]);
}

/** Gives an element one of the texts, which then follows the page's language. */
function say(element, key, values = {}) {
  Object.assign(element.dataset, { text: key, values: JSON.stringify(values) });
  translate(element);
  return element;
}

function setLanguage(toChinese) {
  document.documentElement.lang = toChinese ? "zh-Hans" : "en";
  document.getElementById("language").lang = toChinese ? "en" : "zh-Hans";
  document.querySelectorAll("[data-text]").forEach(translate);
}
