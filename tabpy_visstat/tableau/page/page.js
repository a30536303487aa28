"use strict";
const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const TYPING_PAUSE_MS = 200;
const UNREACHABLE = {error: "The server does not answer. Is visstat serve still running?"};
const DOWNLOADED = {
  live: "Open it in Tableau, then follow Connect Tableau, at the top of this page.",
  static: "It needs no server.",
  results: "",
};

// For each function: what is in its boxes and menus. It outlives a reload, unlike the file.
const saved = JSON.parse(sessionStorage.getItem("visstat") ?? "{}");
let current, file, hints = {}, shown = {}, pending = Promise.resolve(), request, wasAboutFile = false;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
// Docs mark names with backticks.
const prose = text => text.split("`").map((part, at) => at % 2 ? element("code", {}, part) : part);
const items = texts => texts.map(text => element("li", {}, ...prose(text)));

function listQuestions() {
  const wanted = $("search").value.toLowerCase().split(/\s+/).map(word => word.replace(/[^\p{L}\p{N}]/gu, ""));
  const starts = (word, typed) => typed.length > 2 ? word.startsWith(typed) : word === typed;
  const has = each => typed => !typed || each.words.some(word => starts(word, typed.replace(/(?<=...)s$/, "")));
  const found = data.questions.filter(each => wanted.every(has(each)));
  $("no-match").textContent = found.length ? "" : "Nothing has those words. Here is every question.";
  $("questions").replaceChildren(...(found.length ? found : data.questions).map(each => element("li", {},
    element("a", {href: "#" + each.name}, each.question, element("small", {}, ...prose(each.summary))))));
}

function openQuestion(event) {
  // A box reports its last change on losing the focus, and that belongs to the question being left.
  document.activeElement.blur();
  const before = saved[current?.name]?.entries ?? {};
  const chosen = data.questions.find(each => "#" + each.name === location.hash);
  $("home").hidden = Boolean(chosen);
  $("answer").hidden = !chosen;
  document.title = chosen?.question ?? "tabpy-visstat";
  if (chosen) {
    current = chosen;
    const carried = Object.entries(before).filter(([name]) => chosen.shared[name] in before);
    saved[chosen.name] ??= {entries: Object.fromEntries(carried)};
    $("question").textContent = chosen.question;
    $("summary").replaceChildren(...prose(chosen.summary));
    $("guide").href = `docs/guides/${chosen.guide}.md`;
    $("reference").href = `docs/reference/${chosen.name}.md`;
    $("drop").hidden = !chosen.takesData;
    $("more").open = $("numbers").open = false;
    for (const id of ["main-boxes", "more-boxes", "charts"]) $(id).replaceChildren();
    show({boxes: []});
    refresh();
  }
  if (event) document.querySelector("main:not([hidden]) h1").focus();
}

const hasFile = () => Boolean(file && current.takesData);

function query(overrides) {
  const {entries, form = "", output = "", table = ""} = {...saved[current.name], ...overrides};
  const made = new URLSearchParams({function: current.name, as: form, output, table});
  for (const [name, text] of Object.entries(entries)) made.append("argument", `${name}=${text}`);
  for (const [name, text] of Object.entries(hints)) made.append("hint", `${name}=${text}`);
  made.append("name", file?.name ?? "");
  made.append("keep", $("keep").value);
  return made;
}

async function ask(path, signal, overrides) {
  const upload = hasFile() ? {method: "POST", body: file} : {};
  const response = await fetch(`${path}?${query(overrides)}`, {...upload, signal});
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw {error: response.status === 401 ? "Sign in to use a file." : refusal.info ?? UNREACHABLE.error};
}

// What is on show is out of date from here until the reply is shown.
function refresh(pause = 0) {
  sessionStorage.setItem("visstat", JSON.stringify(saved));
  request?.abort();
  const {signal} = request = new AbortController();
  $("answer").ariaBusy = "true";
  $("copied").textContent = $("downloaded").textContent = "";
  pending = new Promise(resolve => setTimeout(resolve, pause))
    .then(() => ask(hasFile() ? "upload/preview" : "formula", signal))
    .then(response => response.json())
    .catch(failure => failure.error ? failure : UNREACHABLE)
    .then(view => {
      if (signal.aborted) return;
      show(view);
      $("answer").ariaBusy = "false";
    });
}

async function settled() {
  for (let awaited; awaited !== pending;) await (awaited = pending);
}

function fillMenu(select, labels, value) {
  const wanted = JSON.stringify(labels);
  if (select.dataset.options !== wanted) select.replaceChildren(...labels.map(([name, label]) => new Option(label, name)));
  select.dataset.options = wanted;
  select.value = value;
}

// A box that is already there stays, and with it the focus.
function showBox(box, kind, value) {
  const id = `${kind}-${box.name}`, tag = box.choices.length ? "SELECT" : "INPUT";
  let input = $(id);
  if (input?.tagName !== tag) {
    input?.parentNode.remove();
    input = element(tag, {id, name: box.name, spellcheck: false, value});
    input.dataset.kind = kind;
    input.setAttribute("aria-describedby", `${id}-error ${id}-help`);
    element("div", {className: "box"}, element("label", {htmlFor: id}, box.label), input,
      element("p", {id: `${id}-error`, className: "error", role: "alert"}),
      element("small", {id: `${id}-help`}), element("datalist", {id: `${id}-list`}));
  }
  input.parentNode.querySelector("small").replaceChildren(...prose(box.help));
  if (tag === "SELECT") {
    // The empty choice stands for the default, unless a message asks for one to be picked.
    const standsFor = box.is_field || shown.argument === box.name || value === box.example ? "" : box.example;
    const choices = [...new Set([...box.choices, value])].filter(choice => choice && choice !== standsFor);
    fillMenu(input, [["", standsFor], ...choices.map(choice => [choice, choice])], value);
  } else {
    input.placeholder = box.example && box.is_field ? `such as ${box.example}` : box.example;
    input.setAttribute("list", `${id}-list`);
    input.parentNode.lastChild.replaceChildren(...box.suggestions.map(text => new Option(text)));
  }
  return input.parentNode;
}

function showBoxes(holder, boxes, kind, values) {
  const rows = boxes.map(box => showBox(box, kind, values[box.name] ?? ""));
  for (const row of [...holder.children]) if (!rows.includes(row)) row.remove();
  rows.forEach((row, at) => holder.children[at] === row || holder.insertBefore(row, holder.children[at] ?? null));
}

function showError({error = "", argument, hint}) {
  for (const each of document.querySelectorAll(".error")) each.textContent = "";
  for (const each of document.querySelectorAll("[aria-invalid]")) each.ariaInvalid = null;
  const input = hint ? $(`hint-${hint}`) : $(`argument-${argument}`);
  (input ? $(`${input.id}-error`) : $("error")).replaceChildren(...prose(error));
  if (input) input.ariaInvalid = "true";
  $("more").open ||= $("more").contains(input);
  // A message about the file may come and go while a name is typed. Its options close again.
  const isAboutFile = $("reading").contains(input);
  if (isAboutFile || (wasAboutFile && !Object.keys(hints).length)) $("reading").open = isAboutFile;
  wasAboutFile = isAboutFile;
}

function showCharts(charts) {
  const opened = [...$("charts").children].map(details => details.open);
  $("charts").replaceChildren(...charts.map(({title, fields, steps}, at) => element("details", {open: opened[at] ?? false},
    element("summary", {}, `All the fields for: ${title}`),
    ...Object.entries(fields).map(([name, text]) => {
      const button = element("button", {type: "button", ariaLabel: `Copy ${name}`}, "Copy");
      button.onclick = () => copy(() => shown.charts?.[at]?.fields[name], word => button.textContent = word);
      return element("div", {className: "field"}, element("details", {}, element("summary", {}, name), element("pre", {}, text)), button);
    }),
    element("ol", {}, ...items(steps)))));
}

function show(view) {
  shown = view;
  const {entries} = saved[current.name];
  if (view.boxes) {
    showBoxes($("main-boxes"), view.boxes.filter(box => box.is_main), "argument", entries);
    showBoxes($("more-boxes"), view.boxes.filter(box => !box.is_main), "argument", entries);
    $("more").hidden = !$("more-boxes").children.length;
    $("more").open ||= view.boxes.some(box => !box.is_main && box.name in entries);
  }
  if (view.forms) {
    fillMenu($("form"), Object.entries(view.forms), view.form);
    fillMenu($("output"), Object.keys(view.outputs).map(name => [name, name]), view.output);
    $("output").name = view.outputMenu;
    $("output-help").replaceChildren(...prose(view.outputs[view.output]));
  }
  if (view.hints) showBoxes($("hints"), view.hints, "hint", hints);
  $("reading").hidden = $("forget").hidden = !file;
  $("formats").hidden = Boolean(file);
  $("formula").textContent = view.text ?? (view.error ? `No formula yet. ${view.error}` : "");
  $("copy").disabled = !view.text;
  $("example").textContent = view.text && view.isExample ? "This is an example: fill in your own fields." : "";
  $("steps").replaceChildren(...items(view.steps ?? []));
  showCharts(view.charts ?? []);
  showResult(view);
}

// With a file the charts come first, and the formulas are shown on request.
function showResult(view) {
  const {pictures, findings = [], tables = {}, columns = [], error, caution = ""} = view;
  const lacking = error ? `No chart yet. ${error}` : "Pick your columns to see the chart.";
  $("status").replaceChildren(...prose(hasFile() && !pictures ? lacking : caution));
  $("answer").classList.toggle("with-file", hasFile());
  $("picture").hidden = !pictures;
  const kept = columns.find(name => name === $("keep").value) ?? "";
  if (pictures) fillMenu($("keep"), [["", "no other"], ...columns.map(name => [name, name])], kept);
  $("paste").hidden = $("building").hidden = hasFile() && !(pictures && $("by-hand").ariaExpanded === "true");
  // Beside a chart, a message is about the formula alone.
  showError(pictures && $("paste").hidden ? {} : view);
  $("chart").replaceChildren(...(pictures ?? []).map(picture => element("img", {src: `data:image/png;base64,${picture}`, alt: "A chart of the result above"})));
  $("findings").replaceChildren(...findings.map(text => element("li", {}, text)));
  $("tables").replaceChildren(...Object.entries(tables).map(([table, doc]) => element("li", {},
    element("button", {type: "button", onclick: () => download("results", `${table}.csv`, {table})}, table),
    element("small", {}, ...prose(doc)))));
}

async function copy(textNow, say) {
  await settled();
  const text = textNow();
  if (!text) return;
  // The clipboard API exists only on localhost and over TLS.
  let copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  if (!copied) {
    const put = event => { event.clipboardData.setData("text/plain", text); event.preventDefault(); };
    document.addEventListener("copy", put);
    copied = document.execCommand("copy");
    document.removeEventListener("copy", put);
  }
  say(copied ? "Copied." : "Select the text and copy it.");
}

async function download(kind, ending, overrides) {
  await settled();
  $("downloaded").textContent = "Preparing the download...";
  try {
    const href = URL.createObjectURL(await (await ask(`upload/${kind}`, undefined, overrides)).blob());
    element("a", {href, download: `${file.name.replace(/\..*/, "")} ${ending}`}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    $("downloaded").textContent = DOWNLOADED[kind];
  } catch (failure) {
    $("downloaded").textContent = (failure.error ? failure : UNREACHABLE).error;
  }
}

function useFile(chosen) {
  file = chosen;
  hints = {};
  $("hints").replaceChildren();
  if (!file) $("file").value = "";
  $("waiting").textContent = file ? `Your file is ${file.name}. Pick a question to ask of it.` : "";
  if (current) refresh();
}

const secure = location.protocol === "https:";
$("version").textContent = data.version;
$("host").textContent = location.hostname;
$("port").textContent = location.port || (secure ? 443 : 80);
$("ssl").textContent = secure ? "yes" : "no";
$("sign-in").textContent = data.needsSignIn ? "yes" : "no";
$("search").oninput = listQuestions;
$("entries").onsubmit = event => event.preventDefault();
$("entries").oninput = $("entries").onchange = ({target}) => {
  const values = {argument: saved[current.name].entries, hint: hints}[target.dataset.kind];
  const text = target.value.trim();
  if (!values || text === (values[target.name] ?? "")) return;
  if (text) values[target.name] = text; else delete values[target.name];
  refresh(target.tagName === "INPUT" ? TYPING_PAUSE_MS : 0);
};
$("form").onchange = () => { saved[current.name].form = $("form").value; refresh(); };
$("output").onchange = () => { saved[current.name][$("output").name] = $("output").value; refresh(); };
$("copy").onclick = () => copy(() => shown.text, word => $("copied").textContent = word);
$("file").onchange = () => useFile($("file").files[0]);
$("forget").onclick = () => { useFile(); $("file").focus(); };
for (const button of $("downloads").querySelectorAll("button")) button.onclick = () => download(button.value, `${current.name}${button.value === "static" ? " static" : ""}.twbx`);
$("by-hand").onclick = () => { $("by-hand").ariaExpanded = $("by-hand").ariaExpanded !== "true"; showResult(shown); };
ondragover = event => { event.preventDefault(); $("drop").classList.add("over"); };
ondragleave = () => $("drop").classList.remove("over");
ondrop = event => {
  $("drop").classList.remove("over");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  $("file").files = event.dataTransfer.files;
  useFile($("file").files[0]);
};
onhashchange = openQuestion;
listQuestions();
openQuestion();
