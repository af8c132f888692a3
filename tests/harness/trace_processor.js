// Usage: node trace_processor.js FOLDER
// Runs the trace processor of the Perfetto UI in FOLDER, which expects to be a web worker.
// Its RPC requests come from standard input, and its replies go to standard output.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], name));

const worker = vm.createContext({
    console: { log: console.error, warn: console.error, error: console.error },
    crypto,
    performance,
    setTimeout,
    TextDecoder,
    Uint8Array,
    location: { href: "" },
    importScripts() {},
    XMLHttpRequest: class {
        open(method, name) {
            this.response = new Uint8Array(read(name)).buffer;
        }
        send() {}
    },
});
worker.self = worker;
vm.runInContext(read("engine_bundle.js").toString(), worker);

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
// It is ready once its promises have settled.
process.once("beforeExit", () => port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) }));
