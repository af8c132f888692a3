// Usage: service.js idle | stuck | serve
// For each byte of input it opens a file and leaks a buffer, 200 times. It ends with its input.
// "stuck" needs --allow-natives-syntax. It prints each thread's own Error.stack, and blocks.
const fs = require("fs");
const http = require("http");
const { Worker, isMainThread } = require("worker_threads");

const never = new Int32Array(new SharedArrayBuffer(4));
const cache = [];

function block(name) {
  if (!name) return 0;
  Error.stackTraceLimit = Infinity;
  fs.writeSync(1, JSON.stringify({ name, stack: wait(false) }) + "\n");
  return wait(true);
}

function wait(isReal) {
  return isReal ? Atomics.wait(never, 0, 0) : new Error().stack;
}

function inlined(name) {
  return block(name) + 1;
}

function optimised(name) {
  const result = inlined(name);
  return result + 1;
}

function baseline(name) {
  const wide = 100000;
  const result = optimised(name);
  return result + wide;
}

class Größe {
  measure(name) {
    return [name].map((item) => baseline(item));
  }
}

function getStuck(name) {
  const ask = (command, target) => new Function("f", `%${command}(f)`)(target);
  ask("NeverOptimizeFunction", block);
  ask("PrepareFunctionForOptimization", inlined);
  ask("PrepareFunctionForOptimization", optimised);
  baseline("");
  ask("OptimizeFunctionOnNextCall", optimised);
  ask("CompileBaseline", baseline);
  baseline("");
  new Größe().measure(name);
}

function checksum(text) {
  let sum = 0;
  for (let round = 0; round < 20; round++)
    for (let i = 0; i < text.length; i++) sum = (sum * 31 + text.charCodeAt(i)) | 0;
  return sum;
}

function render(count) {
  const rows = Array.from({ length: count }, (_, id) => ({ id, name: `item ${id}` }));
  return JSON.parse(JSON.stringify(rows))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((row) => `<li>${row.name.replace(/(\d)(\d)/, "$2$1")}</li>`)
    .join("\n");
}

async function handle(request, response) {
  const page = await Promise.resolve(200).then(render);
  response.end(page + checksum(page));
}

function serve() {
  const server = http.createServer(handle).listen(0, "127.0.0.1", () => {
    const options = { ...server.address(), host: "127.0.0.1", agent: new http.Agent({ keepAlive: true }) };
    const ask = () => http.get(options, (response) => response.resume().on("end", ask));
    for (let i = 0; i < 4; i++) ask();
  });
}

function readSettings() {
  fs.closeSync(fs.openSync("/dev/zero"));
}

function remember() {
  cache.push(Buffer.alloc(100000));
}

function work() {
  for (let i = 0; i < 200; i++) {
    readSettings();
    remember();
  }
  console.log("done");
}

if (!isMainThread) {
  getStuck("worker");
} else if (process.argv[2] === "stuck") {
  new Worker(__filename).on("online", () => getStuck("main"));
} else {
  if (process.argv[2] === "serve") serve();
  process.stdin.on("data", work).on("end", process.exit);
  console.log("ready");
}
