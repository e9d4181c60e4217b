// Lists the cells and opens one. Text enters the page only as text nodes. The address holds all the state.

const PAGE = 100;
const EDITS_AT_ONCE = 200;
const CONTEXT = 400;
const CHARACTERS_AT_ONCE = 50_000;

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const signed = (value) => (value > 0 ? "+" : "") + number(value);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const button = (label, onclick) => element("button", { type: "button", onclick }, label);

// Data

async function unpack(script) {
  const binary = atob(script.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const chunks = [...document.querySelectorAll("[data-first]")];

async function pooled(index) {
  const chunk = chunks.findLast((script) => script.dataset.first <= index);
  chunk.values ??= unpack(chunk);
  return (await chunk.values)[index - chunk.dataset.first];
}

const [worstFirst, squares, causeInfo, rows] = await unpack(byId("index"));
const cells = rows
  .map(([id, square, verdict, causes, signature, tokens, standIn, note, repro, change, detail]) => {
    const [family, release, routes] = squares[square];
    const rank = worstFirst.indexOf(verdict);
    return { id, family, release, routes, verdict, rank, causes, signature, tokens, standIn, note, repro, change, detail };
  })
  .sort((a, b) => a.rank - b.rank);

// Text

const HIDDEN = String.raw`(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800↵⇥␣]`;
const UNSEEN = new RegExp(`(${HIDDEN})`, "gu");
const UNSEEN_IN_PROMPT = new RegExp(String.raw`(\n|${HIDDEN})`, "gu");
const UNSEEN_IN_CHANGE = new RegExp(String.raw`(\n|^ | $|(?<= ) | (?= )|${HIDDEN})`, "gu");
const UNSEEN_IN_LOOK_ALIKE = /([^!-~])/gu;
const SYMBOLS = { "\n": "↵", "\t": "⇥", " ": "␣" };
const hex = (code) => code.toString(16).padStart(4, "0");

function visible(text, unseen = UNSEEN) {
  return text.split(unseen).map((part, i) => {
    if (i % 2 === 0) return part;
    if (!SYMBOLS[part]) return element("span", { className: "code-point" }, `<U+${hex(part.codePointAt(0)).toUpperCase()}>`);
    // Whoever selects and copies a prompt gets its white space, not the symbols.
    return [element("span", { className: "ghost" }, SYMBOLS[part]), part === "\n" ? part : element("span", { className: "stowed" }, part)];
  });
}

/** Move an offset off the middle of a surrogate pair. */
const whole = (text, offset) => offset + (text.codePointAt(offset - 1) > 0xffff);

/** A browser takes seconds to lay out a megabyte, so long text comes a stretch at a time. */
function gradually(text, unseen) {
  const cut = whole(text, CHARACTERS_AT_ONCE);
  if (text.length <= cut) return visible(text, unseen);
  const more = button(`Show more (${number(text.length - cut)} characters left)`, () =>
    more.replaceWith(element("span", {}, gradually(text.slice(cut), unseen))),
  );
  return [visible(text.slice(0, cut), unseen), more];
}

const prose = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", {}, visible(part)) : visible(part)));

/** Indent JSON as text: parsing it would reorder numeric keys and respell numbers. */
function indented(json) {
  let depth = 0;
  const newline = () => "\n" + "  ".repeat(depth);
  const escaped = (character) => character.split("").map((unit) => "\\u" + hex(unit.charCodeAt(0))).join("");
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return depth++, token + newline();
    if (token === "}" || token === "]") return depth--, newline() + token;
    if (token === ",") return token + newline();
    return token === ":" ? ": " : token.trim().replace(UNSEEN, escaped);
  });
}

function tokenCounts({ tokens: [reference, other], standIn }) {
  if (reference === null && other === null) return [];
  const counts = [reference, other].map((count) => (count === null ? "none" : number(count))).join(" → ");
  const delta = reference !== null && other !== null && other !== reference && ` (${signed(other - reference)})`;
  return [counts, delta, standIn && element("small", {}, " stand-in")];
}

// The prompts, side by side

/** Edits count code points, and JavaScript counts UTF-16 units. */
function inUnits(prompt, edits) {
  let point = 0;
  let unit = 0;
  const advance = (target) => {
    for (; point < target; point++) unit += prompt.codePointAt(unit) > 0xffff ? 2 : 1;
    return unit;
  };
  return edits.map(([start, end, text]) => [advance(start), advance(end), text]);
}

function sides(routes) {
  const head = (route, className, role) => element("b", { className }, visible(route), element("small", {}, role));
  return element("div", { className: "sides card" }, head(routes[0], "left", " the reference"), head(routes[1], "right", ""));
}

const pair = (className) => ["left", "right"].map((side) => element("pre", { className: `${side} ${className}` }));

function sharedRow(text) {
  const row = pair("same");
  for (const side of row) side.append(element("span", {}, gradually(text, UNSEEN_IN_PROMPT)));
  return row;
}

function sideBySide(routes, prompt, pointEdits) {
  const grid = sides(routes);
  const edits = inUnits(prompt, pointEdits);
  let position = 0;
  let row = null;

  function extend(contents) {
    if (!row) grid.append(...(row = pair("changed")));
    row.forEach((side, i) => side.append(element("span", {}, contents(i))));
  }

  // A row ends at each line break that the sides share, which keeps them level.
  function shared(text, afterEdit, beforeEdit) {
    const headEnd = afterEdit ? Math.min(text.indexOf("\n") + 1 || Infinity, whole(text, CONTEXT)) : 0;
    const tailStart = beforeEdit ? Math.max(text.lastIndexOf("\n") + 1, whole(text, text.length - CONTEXT)) : text.length;
    const inline = (part) => part && extend(() => visible(part, UNSEEN_IN_PROMPT));
    if (headEnd > tailStart) return inline(text);
    inline(text.slice(0, headEnd));
    row = null;
    const middle = text.slice(headEnd, tailStart);
    if (middle.length > 2 * CONTEXT) {
      const fold = button(`Show ${number(middle.length)} unchanged characters`, () => fold.replaceWith(...sharedRow(middle)));
      grid.append(fold);
    } else if (middle) grid.append(...sharedRow(middle));
    inline(text.slice(tailStart));
  }

  function from(first) {
    const next = first + EDITS_AT_ONCE;
    edits.slice(first, next).forEach(([start, end, text], i) => {
      shared(prompt.slice(position, start), first + i > 0, true);
      const texts = [prompt.slice(start, end), text];
      const unseen = texts[0].normalize("NFKC") === text.normalize("NFKC") ? UNSEEN_IN_LOOK_ALIKE : UNSEEN_IN_CHANGE;
      extend((side) => texts[side] && element(["del", "ins"][side], {}, gradually(texts[side], unseen)));
      position = end;
    });
    if (next >= edits.length) return shared(prompt.slice(position), true, false);
    const more = button(`Show more (${number(edits.length - next)} changes left)`, () => (more.remove(), from(next)));
    grid.append(more);
  }

  from(0);
  return grid;
}

function prompts({ routes }, prompt, { edits, refusals }) {
  if (edits.length) return [element("h3", {}, "Prompts"), sideBySide(routes, prompt, edits)];
  const text = prompt !== null && gradually(prompt, UNSEEN_IN_PROMPT);
  if (refusals.every((refusal) => refusal === null)) {
    return text && [element("h3", {}, "Prompt"), element("pre", { className: "well" }, text)];
  }
  const grid = sides(routes);
  refusals.forEach((refusal, i) => {
    const className = ["left", "right"][i] + (refusal === null ? "" : " refusal drift");
    const content = refusal === null ? text || "Served, with no prompt to show." : ["Refused: ", gradually(refusal)];
    grid.append(element("pre", { className }, content));
  });
  return [element("h3", {}, "Prompts"), grid];
}

// One cell

const tag = (verdict) => element("span", { className: `tag ${verdict}` }, verdict);
const fact = (label, ...content) => [element("dt", {}, label), element("dd", {}, content)];

function copyable(text, shown = text) {
  const copy = element("button", { type: "button", className: "copy", text }, "Copy");
  return element("div", { className: "command" }, element("pre", { className: "well" }, shown), copy);
}

function causeFact(cell, cause, proofs) {
  const { paths = [], tokens = null } = proofs.find((proof) => proof.cause === cause) ?? {};
  const info = Object.hasOwn(causeInfo, cause) && causeInfo[cause];
  return fact(
    "cause",
    element("b", { className: "mono" }, visible(cause)),
    tokens !== null && `  ${signed(tokens)} ${cell.standIn ? "stand-in " : ""}tokens`,
    paths.length > 0 && ["  at ", element("code", {}, visible(paths.slice(0, 4).join(", ")))],
    paths.length > 4 && ` and ${number(paths.length - 4)} more`,
    info && element("div", {}, prose(info.explanation)),
    info && element("div", { className: "aside" }, "Remedy: ", prose(info.remedy)),
  );
}

function outputs({ routes }, [summary, { texts, repeatable, part_at: partAt }]) {
  const grid = sides(routes);
  pair("").forEach((side, i) => {
    const points = [...texts[i]];
    const cut = repeatable && partAt !== null ? partAt : points.length;
    const [before, after] = [points.slice(0, cut), points.slice(cut)].map((part) => gradually(part.join(""), UNSEEN_IN_PROMPT));
    side.append(element("span", {}, before, element(["del", "ins"][i], {}, after)));
    grid.append(side);
  });
  return [element("h3", {}, "Greedy outputs", element("small", {}, summary)), grid];
}

async function cellBody(cell) {
  // `detail` is a place in the pool, or true where there is no more to say, or false where there was no room.
  const [note, proofs, accepted, answers, evidence, gate] =
    typeof cell.detail === "number" ? await pooled(cell.detail) : [cell.note, [], [], null, null, []];
  const counts = tokenCounts(cell);
  const requests = await Promise.all(evidence?.requests.map(pooled) ?? []);
  return [
    element(
      "dl",
      {},
      fact("routes", visible(cell.routes.join(" → "))),
      gate.map(([label, text]) => fact(label, element("span", { className: label === "changed" ? "mono" : "" }, text))),
      counts.length > 0 && fact("tokens", counts),
      note && fact("note", gradually(note)),
      cell.causes.map((cause) => causeFact(cell, cause, proofs)),
      accepted.map((reason) => fact("accepted", visible(reason))),
      cell.signature && fact("signature", element("code", {}, visible(cell.signature))),
      cell.repro && fact("repro", copyable(cell.repro)),
    ),
    cell.detail === false && element("p", { className: "notice" }, "This page had no room for this cell's prompts and request. They are in report.json."),
    evidence && prompts(cell, await pooled(evidence.prompt), evidence),
    answers && outputs(cell, answers),
    requests.map((request, i) => [
      element("h3", {}, i < requests.length - 1 ? `Earlier request ${i + 1}, sent first` : "Request"),
      copyable(request, gradually(indented(request))),
    ]),
  ];
}

// The list, and the address

const form = byId("filters");
const dialog = byId("cell");
const fields = [...form.elements].filter((field) => field.name);
// An HTML attribute cannot hold every character.
for (const option of form.querySelectorAll("option")) option.value = decodeURIComponent(option.value);
const address = () => new URLSearchParams(location.hash.slice(1));
let filters = null;
let matching = [];
let opened = null;

function linkTo(cell) {
  const link = new URLSearchParams(filters);
  if (cell) link.set("cell", cell.id);
  return `#${link}`;
}

function matcher(wanted) {
  const { search = "", cause, route, ...exact } = Object.fromEntries(wanted);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const pairs = Object.entries(exact);
  return (cell) =>
    pairs.every(([name, value]) => cell[name] === value) &&
    (!cause || cell.causes.includes(cause)) &&
    (!route || cell.routes[1] === route) &&
    words.every((word) => (cell.text ??= [cell.id, cell.causes, cell.signature, cell.note].join(" ").toLowerCase()).includes(word));
}

function listMore() {
  const list = byId("list");
  for (const cell of matching.slice(list.rows.length, list.rows.length + PAGE)) {
    const columns = [
      tag(cell.verdict),
      element("a", { className: "mono", href: linkTo(cell) }, visible(cell.id)),
      visible(cell.causes.join(", ") || cell.note),
      tokenCounts(cell),
    ];
    list.append(element("tr", {}, columns.map((content) => element("td", {}, content))));
  }
  byId("shown").textContent = `Showing ${number(list.rows.length)} of ${number(matching.length)} cells.`;
  byId("more").hidden = list.rows.length === matching.length;
}

function applyFilters(values) {
  const wanted = new URLSearchParams(fields.map(({ name }) => [name, values.get(name)]).filter(([, value]) => value));
  if (String(wanted) === filters) return;
  filters = String(wanted);
  for (const field of fields) if (field.value !== (wanted.get(field.name) ?? "")) field.value = wanted.get(field.name) ?? "";
  matching = cells.filter(matcher(wanted));
  byId("list").replaceChildren();
  listMore();
}

async function open(id) {
  const cell = (opened = cells.find((candidate) => candidate.id === id));
  const body = cell ? await cellBody(cell) : element("p", { className: "notice" }, "This page does not list that cell.");
  if (cell !== opened) return;
  const link = element("a", { className: "mono", href: `#${new URLSearchParams({ cell: id })}`, title: "Link to this cell" }, visible(id));
  byId("cell-title").replaceChildren(cell ? tag(cell.verdict) : "", link);
  byId("cell-body").replaceChildren(element("div", {}, body));
  const place = matching.indexOf(cell);
  byId("previous").disabled = place < 1;
  byId("next").disabled = place < 0 || place === matching.length - 1;
  if (!dialog.open) dialog.showModal(), byId("cell-body").focus();
  byId("cell-body").scrollTop = 0;
}

function showList() {
  byId("cells").scrollIntoView();
  byId("list").querySelector("a")?.focus({ preventScroll: true });
}

async function follow() {
  const state = address();
  applyFilters(state);
  if (state.has("cell")) return open(state.get("cell"));
  dialog.close();
  if (state.size) showList();
}

function step(by) {
  if (dialog.open) {
    const place = matching.indexOf(opened);
    if (place < 0 || !matching[place + by]) return;
    history.replaceState(null, "", linkTo(matching[place + by]));
    return follow();
  }
  const place = [...byId("list").rows].findIndex((row) => row.contains(document.activeElement)) + by;
  if (place === byId("list").rows.length) listMore();
  byId("list").rows[place]?.querySelector("a").focus();
}

function filterBy(values) {
  applyFilters(values);
  history.replaceState(null, "", linkTo());
}

async function copy(control) {
  const shown = control.previousElementSibling;
  try {
    await navigator.clipboard.writeText(control.text ?? shown.textContent);
    control.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(shown);
    control.textContent = "Selected: now copy";
  }
  setTimeout(() => (control.textContent = "Copy"), 2000);
}

form.oninput = () => filterBy(new FormData(form));
form.onreset = () => filterBy(new FormData());
form.onsubmit = (event) => (event.preventDefault(), showList());
byId("more").onclick = listMore;
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => dialog.close();
byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
};
dialog.onclose = () => dialog.open || (address().has("cell") && history.replaceState(null, "", linkTo()));

addEventListener("hashchange", follow);
addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  else if (target.matches(".unfold")) target.ariaExpanded = target.ariaExpanded !== "true";
  // A link to the present address fires no hashchange.
  else if (target.closest("a")?.hash === location.hash) follow();
});
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const action = { "/": () => form.elements.search.focus(), j: () => step(1), k: () => step(-1) }[event.key];
  if (action) event.preventDefault(), action();
});

await follow();
