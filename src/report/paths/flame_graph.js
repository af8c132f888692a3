// Zoom and search for the flame graph that path_svg.c writes. Names are only ever read and
// written as text.
"use strict";

const byId = (id) => document.getElementById(id);
const frames = Array.from(document.querySelectorAll(".frame"), (node) => ({
  node,
  label: node.querySelector("text"),
  name: node.querySelector("text").textContent,
  start: Number(node.dataset.start),
  end: Number(node.dataset.start) + Number(node.dataset.size),
  y: Number(node.getAttribute("y")),
}));
const root = frames[0];

let shown = root;
const CHARACTER_WIDTH = 6.5;

// Ever shorter forms of a qualified name. Its last parts, and then its template arguments, are what
// tell it from its neighbours.
function* shorterForms(name) {
  yield name;
  name = name.replace(/\b(std|__gnu_cxx|core|alloc)::(__\w+::)?/g, "");
  yield name;
  const scope = /^(\w+|\(anonymous namespace\))(::|\.|\/)(?=.*(::|\.))/;
  while (scope.test(name)) yield (name = name.replace(scope, ""));
  yield (name = name.replace(/([<, ])(\w+::)+/g, "$1"));
  const innermost = /<[^<>]*>/g;
  while (name !== (name = name.replace(innermost, "\u2039\u203a"))) yield name;
}

function shorten(name, room) {
  if (!/::|\w\.\w+\.\w/.test(name)) return name;
  let form = name;
  for (form of shorterForms(name)) if (form.length <= room) return form;
  return room < 3 ? "" : "\u2026" + form.slice(1 - room);
}

function fitLabels() {
  const room = (0.98 * window.innerWidth) / CHARACTER_WIDTH / (shown.end - shown.start);
  for (const { label, name, start, end } of frames) {
    const part = Math.min(end, shown.end) - Math.max(start, shown.start);
    if (part > 0) label.textContent = shorten(name, Math.floor(part * room) - 1);
  }
}

function zoom(target) {
  shown = target;
  fitLabels();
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

window.addEventListener("resize", fitLabels);
window.addEventListener("scroll", () => {
  byId("header").setAttribute("transform", `translate(0 ${window.scrollY})`);
});
fitLabels();
// The root is at the foot, and a deep graph is taller than the window.
window.addEventListener("load", () => window.scrollTo(0, root.node.getBoundingClientRect().bottom));
