// For each byte of input: computes, sleeps, writes and allocates.
const fs = require("fs");

const never = new Int32Array(new SharedArrayBuffer(4));
const kept = [];
let total = 0;

function compute() {
  for (const end = Date.now() + 30; Date.now() < end; )
    for (let i = 0; i < 10000; i++) total = (total + i) | 0;
}

function rest() {
  Atomics.wait(never, 0, 0, 40);
}

function save() {
  fs.writeFileSync("/dev/null", kept[0]);
}

function keep() {
  kept.push(Buffer.alloc(100000));
}

function doAll() {
  compute();
  keep();
  save();
  rest();
  console.log("done");
}

console.log("ready");
process.stdin.on("data", (bytes) => bytes.forEach(doAll));
