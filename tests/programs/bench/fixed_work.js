// For each line of input, it computes 30 calls deep and prints how many nanoseconds that took.
let result = 1;

function compute() {
  let sum = result;
  for (let i = 0; i < 300e6; i++) sum = (Math.imul(sum, 31) + i) | 0;
  result = sum;
}

function descend(depth) {
  return depth ? descend(depth - 1) : compute();
}

function work() {
  const start = process.hrtime.bigint();
  descend(30);
  console.log(`${process.hrtime.bigint() - start}\nready`);
}

work();
process.stdin.on("data", work);
