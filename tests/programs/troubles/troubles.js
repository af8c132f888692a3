// As troubles.c. Each fault is in a callback of a loop that is otherwise idle.
const { execSync } = require("child_process");
const { pbkdf2Sync } = require("crypto");

function validateEmail() {
  return /^(a+)+$/.test("a".repeat(23) + "!") ? 1 : 0;
}

function hashPassword() {
  return pbkdf2Sync("password", "salt", 200000, 32, "sha256").length;
}

function convertImage() {
  return execSync("sleep 0.12").length;
}

function backOff() {
  return Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120).length;
}

function hang() {
  for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

function renderReport() {
  let sum = 0;
  for (let i = 0; i < 1e7; i++) sum = (sum + i * i) % 1000003;
  return sum;
}

const faults = {
  regexp: validateEmail,
  hash: hashPassword,
  exec: convertImage,
  wait: backOff,
  stuck: hang,
  compute: renderReport,
};
const fault = faults[process.argv[2]];

function handleRequest() {
  fault();
  setTimeout(handleRequest, 150);
}

require("net").createServer().listen(0, "127.0.0.1", () => {
  console.log("ready");
  if (fault) setTimeout(handleRequest, 1);
});
