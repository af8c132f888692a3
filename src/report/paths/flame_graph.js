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

// A name's scopes and its last part. Separators inside brackets do not count.
function partsOf(name) {
  const parts = [""];
  let depth = 0;
  for (const piece of name.split(/(::|[.<>()])/)) {
    depth += /^[<(]$/.test(piece) - (depth > 0 && /^[>)]$/.test(piece));
    parts[parts.length - 1] += piece;
    if (!depth && /^(::|\.)$/.test(piece)) parts.push("");
  }
  return parts;
}

function withoutArguments(name) {
  const innermost = /<[^<>]*>/g;
  while (name !== (name = name.replace(innermost, "\u2039\u203a")));
  return name;
}

// Ever shorter forms of a qualified name: with fewer scopes, and with no template arguments.
function shorterForms(name) {
  const parts = partsOf(name.replace(/([<, ])(\w+::)+/g, "$1"));
  const forms = parts.map((_, first) => parts.slice(first).join(""));
  return [name, ...forms.slice(0, -1), ...forms.slice(-2).map(withoutArguments), forms.at(-1)];
}

// The whole names that each form could stand for, among the frames of one row.
const meanings = new Map();
for (const frame of frames) {
  frame.forms = /::|\w\.\w+\.\w/.test(frame.name) ? shorterForms(frame.name) : [];
  for (const form of frame.forms) {
    const key = `${frame.y} ${form}`;
    meanings.set(key, (meanings.get(key) ?? new Set()).add(frame.name));
  }
}

// If no form both fits and tells it from its neighbours, the label is the place where they differ.
function shorten({ name, forms, y }, room) {
  if (!forms.length) return name;
  if (room < 3) return "";
  const namesFor = (form) => meanings.get(`${y} ${form}`);
  const clear = forms.find((form) => form.length <= room && namesFor(form).size === 1);
  if (clear) return clear;
  const shortest = withoutArguments(forms.at(-1));
  const rival = [...namesFor(shortest)].find((other) => other !== name);
  if (!rival) return shortest;
  let at = 0;
  while (name[at] === rival[at]) at++;
  const end = Math.min(name.length, at + Math.ceil(room / 2));
  return end < room ? name : "\u2026" + name.slice(end - room + 1);
}

function fitLabels() {
  const room = (0.98 * window.innerWidth) / CHARACTER_WIDTH / (shown.end - shown.start);
  for (const frame of frames) {
    const part = Math.min(frame.end, shown.end) - Math.max(frame.start, shown.start);
    if (part > 0) frame.label.textContent = shorten(frame, Math.floor(part * room) - 1);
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
    node.classList.toggle("caller", Math.abs(y - root.y) < Math.abs(target.y - root.y));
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
