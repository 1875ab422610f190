// Sends requests to the converter, which pack.py stores in the script that defines PACKED.
"use strict";

/** A failure to show. Its kind names a text, and its message is the converter's own, in English. */
class Failure extends Error {
  constructor(kind, message = "", values = {}) {
    super(message);
    this.kind = kind;
    this.values = values;
  }
}

function decodeBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

class Converter {
  #module;
  #workerUrl;

  static async load() {
    await new Promise((onload, onerror) => {
      document.head.append(Object.assign(document.createElement("script"), { src: "packed.js", onload, onerror }));
    });
    const stream = new Blob([decodeBase64(PACKED.wasm)]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Converter(await WebAssembly.compile(await new Response(stream).arrayBuffer()));
  }

  constructor(module) {
    this.#module = module;
    // A worker from a blob is bound by the page's Content-Security-Policy. One from a file would
    // have only the policy in its own HTTP headers, and would not start in a page opened from disk.
    this.#workerUrl = URL.createObjectURL(new Blob([PACKED.worker], { type: "text/javascript" }));
  }

  /** Each request gets a new worker, because only ending one stops its work and frees its memory. */
  ask(request, { files = [], signal, onProgress } = {}) {
    signal?.throwIfAborted();
    const worker = new Worker(this.#workerUrl);
    return new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason));
      worker.onerror = (event) => reject(new Failure("internal", event.message));
      worker.onmessage = ({ data: { progress, answer } }) => {
        if (progress) onProgress?.(progress);
        else if (answer.error) reject(new Failure(answer.error, answer.message));
        else resolve(answer);
      };
      worker.postMessage({ module: this.#module, request, files });
    }).finally(() => worker.terminate());
  }
}
