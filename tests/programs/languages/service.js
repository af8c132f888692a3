// Usage: service.js MODE
//
//     report       is slow
//     import       opens a file and keeps a buffer, 200 times
//     leak         prints its pid, and keeps buffers for ever
//     stuck        prints its pid, and spins
//     tiers ADDON  with --allow-natives-syntax: two threads print their Error.stack, and block
//     idle         imports for each line of input
//     serve        the same, beside a busy HTTP server
const fs = require("fs");
const http = require("http");
const { Worker, isMainThread } = require("worker_threads");

const never = new Int32Array(new SharedArrayBuffer(4));
const cache = [];

function tell(name, stack) {
  fs.writeSync(1, JSON.stringify({ name, stack }) + "\n");
  return 0;
}

function block(name) {
  Error.stackTraceLimit = Infinity;
  return name ? Atomics.wait(never, 0, tell(name, new Error().stack)) : 0;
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

function climbTiers(name) {
  const ask = (command, target) => new Function("f", `%${command}(f)`)(target);
  ask("NeverOptimizeFunction", block);
  ask("PrepareFunctionForOptimization", inlined);
  ask("PrepareFunctionForOptimization", optimised);
  baseline("");
  ask("OptimizeFunctionOnNextCall", optimised);
  ask("CompileBaseline", baseline);
  baseline("");
  const throughC = require(process.argv[3]);
  throughC(function calledBack() {
    new Größe().measure(name);
  });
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
  const server = http.createServer(handle).once("request", (_, response) => response.on("finish", obey));
  server.listen(0, "127.0.0.1", () => {
    const options = { ...server.address(), host: "127.0.0.1", agent: new http.Agent({ keepAlive: true }) };
    const ask = () => http.get(options, (response) => response.resume().on("end", ask)).on("error", ask);
    for (let i = 0; i < 4; i++) ask();
  });
}

function readSettings() {
  fs.closeSync(fs.openSync("/dev/zero"));
}

function remember() {
  cache.push(Buffer.alloc(100000));
}

function importOrders() {
  for (let i = 0; i < 200; i++) {
    readSettings();
    remember();
  }
}

function leak() {
  console.log(`${process.pid}`);
  setInterval(remember, 20);
}

function report() {
  const page = "order ".repeat(5000);
  for (let i = 0; i < 300; i++) cache[0] = checksum(page);
}

function isAddress(text) {
  return /^(\w+\.?)+@\w+$/.test(text);
}

function register() {
  fs.writeSync(1, `${process.pid}\n`);
  return isAddress("a".repeat(64));
}

function obey() {
  process.stdin.on("end", process.exit).on("data", () => {
    importOrders();
    console.log("done");
  });
  console.log("ready");
}

const commands = {
  report,
  import: importOrders,
  leak,
  stuck: register,
  tiers: () => new Worker(__filename, { argv: process.argv.slice(2) }).on("online", () => climbTiers("main")),
  serve,
  idle: obey,
};

if (isMainThread) commands[process.argv[2]]();
else climbTiers("worker");
