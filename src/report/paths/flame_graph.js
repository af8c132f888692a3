// Zoom and search for the flame graph that path_svg.c writes. Names are only ever read and
// written as text.
"use strict";

const byId = (id) => document.getElementById(id);
const frames = Array.from(document.querySelectorAll(".frame"), (node) => ({
  node,
  name: node.querySelector("text").textContent,
  start: Number(node.dataset.start),
  end: Number(node.dataset.start) + Number(node.dataset.size),
  y: Number(node.getAttribute("y")),
}));
const root = frames[0];

function zoom(target) {
  const percent = (amount) => (100 * amount) / (target.end - target.start) + "%";
  for (const { node, start, end, y } of frames) {
    const from = Math.max(start, target.start);
    const to = Math.min(end, target.end);
    node.classList.toggle("outside", to <= from);
    node.classList.toggle("caller", y > target.y);
    if (to > from) {
      node.setAttribute("x", percent(from - target.start));
      node.setAttribute("width", percent(to - from));
    }
  }
  byId("reset").classList.toggle("outside", target === root);
}

// A name such as operator() or f[2] is found whether or not it is also a regular expression.
function matcher(query) {
  let pattern = null;
  try {
    pattern = new RegExp(query);
  } catch {
    // The plain text will do.
  }
  return (name) => name.includes(query) || Boolean(pattern?.test(name));
}

function search(query) {
  const matches = matcher(query);
  let matched = 0;
  let counted = 0; // a frame comes before those inside it, which must not count again
  for (const frame of frames.slice(1)) {
    const isMatch = query !== "" && matches(frame.name);
    frame.node.classList.toggle("match", isMatch);
    if (isMatch && frame.start >= counted) {
      matched += frame.end - frame.start;
      counted = frame.end;
    }
  }
  const share = root.end ? (100 * matched) / root.end : 0;
  byId("matched").textContent = query ? `Matched: ${share.toFixed(1)}%` : "";
}

for (const frame of frames) {
  frame.node.addEventListener("click", () => zoom(frame));
  frame.node.addEventListener("mouseenter", () => {
    byId("details").textContent = frame.node.querySelector("title").textContent;
  });
}
byId("reset").addEventListener("click", () => zoom(root));
byId("search").addEventListener("input", (event) => search(event.target.value));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    search((byId("search").value = ""));
    zoom(root);
  } else if (event.key === "f" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    byId("search").focus();
  }
});
