// Runs SQL on a timeline with Perfetto's own trace processor, as its web UI carries it.
//   node trace_processor.mjs WEB_DIST TRACE QUERY...
// Each query gives one text cell; they are printed as a JSON list.
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";

const [dist, trace, ...queries] = process.argv.slice(2);
const folder = path.join(
  dist,
  fs.readdirSync(dist).find((name) => /^v\d/.test(name)),
);

const varint = (value) =>
  value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
const field = (number, bytes) =>
  Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);

/** The length-delimited fields of a protobuf message that have this number. */
function fieldsOf(bytes, wanted) {
  const found = [];
  let at = 0;
  const number = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * number());
  while (at < bytes.length) {
    const tag = number();
    const value = number();
    if (tag === wanted * 8 + 2) found.push(bytes.subarray(at, at + value));
    if (tag % 8 === 2) at += value;
  }
  return found;
}

// The bundle expects to be a web worker.
Object.assign(globalThis, {
  self: globalThis,
  location: { href: "" },
  importScripts() {},
  XMLHttpRequest: class {
    open() {}
    send() {
      this.response = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
    }
  },
});
vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));
await new Promise((resolve) => setTimeout(resolve));
let replies = [];
const port = { postMessage: (data) => replies.push(Buffer.from(data)) };
globalThis.onmessage({ data: port });

function call(method, argument, resultField) {
  replies = [];
  port.onmessage({ data: field(1, Buffer.concat([Buffer.from([16, method]), argument])) });
  const results = fieldsOf(Buffer.concat(replies), 1).flatMap((reply) =>
    fieldsOf(reply, resultField),
  );
  const error = results
    .flatMap((result) => fieldsOf(result, method === 3 ? 2 : method === 1 ? 2 : 1))
    .join("");
  if (error) throw new Error(error);
  return results;
}

call(1, field(101, fs.readFileSync(trace)), 201);
call(2, Buffer.alloc(0), 202);
const cellOf = (query) =>
  call(3, field(103, field(1, Buffer.from(query))), 203)
    .flatMap((result) => fieldsOf(result, 3))
    .flatMap((batch) => fieldsOf(batch, 5))
    .join("")
    .replace(/\0$/, "");
fs.writeFileSync(1, JSON.stringify(queries.map(cellOf)));
