"use strict";

const content = JSON.parse(document.getElementById("content").textContent);
const form = document.getElementById("filters");
const list = document.getElementById("cases");
const more = document.getElementById("more");
// Browsers allow a page only so many players, so the cases are shown in pages.
const PAGE = 24;
const MOST_SHOWN = 10 * PAGE;
let matching = [];
let shown = 0;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const upperFirst = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const distinct = (values) => [...new Set(values)].sort();
const rounded = (value) => (value === null ? "not measured" : String(Number(value.toPrecision(3))));

function addControl(title, control) {
  form.append(element("label", {}, upperFirst(title), control));
}

function addChoice(name, title, options, first = "all") {
  if (options.length) {
    const all = [["", first], ...options].map(([value, text]) => new Option(text ?? value, value));
    addControl(title, element("select", { name }, ...all));
  }
}

function addFilters() {
  const valuesOf = (pick) => distinct(content.cases.flatMap(pick)).map((value) => [value]);
  const findings = content.findings.map((each) => [each.number, `${each.number}. ${each.title}`]);
  addChoice("finding", "finding", findings, "all errors");
  if (Object.keys(content.detectors).length > 1) {
    addChoice("detector", "detector", valuesOf((each) => each.detector));
  }
  addChoice("kind", "error", valuesOf((each) => each.kind));
  content.facets.forEach((title, place) => {
    addChoice(`group${place}`, title, valuesOf((each) => each.facets[place]));
  });
  addChoice("flag", "clips that", valuesOf((each) => each.flags));
  if (content.measurements.length) {
    const measurements = content.measurements.map((each) => [each.column, each.title]);
    addChoice("measurement", "measurement", measurements, "none");
    addControl("from", element("input", { name: "from", type: "number", step: "any" }));
    addControl("to", element("input", { name: "to", type: "number", step: "any" }));
    const orders = [["lowest", "lowest value first"], ["highest", "highest value first"]];
    addChoice("order", "order", orders, "worst error first");
  }
  const { item, person } = content.nouns;
  addControl(`${item} or ${person}`, element("input", { name: "search", type: "search" }));
  form.append(element("button", { type: "reset" }, "Clear"));
}

const chosen = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
const placeOf = (column) => content.measurements.findIndex((each) => each.column === column);

function fits(each, wanted) {
  const value = each.values[placeOf(wanted.measurement)];
  const names = [each.video, ...each.people].join("\n").toLowerCase();
  return (
    (!wanted.finding || each.findings.includes(Number(wanted.finding))) &&
    (!wanted.detector || each.detector === wanted.detector) &&
    (!wanted.kind || each.kind === wanted.kind) &&
    (!wanted.flag || each.flags.includes(wanted.flag)) &&
    each.facets.every((group, place) => group === (wanted[`group${place}`] ?? group)) &&
    (!wanted.from || (value !== null && value >= Number(wanted.from))) &&
    (!wanted.to || (value !== null && value <= Number(wanted.to))) &&
    (!wanted.search || names.includes(wanted.search.trim().toLowerCase()))
  );
}

function picture(each) {
  const className = "picture";
  if (each.clip && !each.poster) {
    return element("audio", { src: `media/${each.clip}`, controls: true, preload: "none" });
  }
  if (!each.poster) {
    return element("p", { className }, `No preview was made of this ${content.nouns.item}.`);
  }
  const poster = `media/${each.poster}`;
  if (!each.clip) return element("img", { className, src: poster, alt: "The picture" });
  const player = { controls: true, loop: true, muted: true, preload: "none" };
  return element("video", { className, poster, src: `media/${each.clip}`, ...player });
}

function crops(each) {
  if (!each.poster) return null;
  const isOwn = content.detectors[each.detector].hasOwnCrops;
  if (!each.crops) return element("p", { className: "soft" }, "No face was cut from it.");
  const caption = isOwn
    ? `Crops that ${each.detector} scored`
    : "Faces that Evenface found. What the detector saw is not known.";
  const image = element("img", { src: `media/${each.crops}`, alt: caption, loading: "lazy" });
  return element("figure", {}, image, element("figcaption", {}, caption));
}

function card(each, wanted) {
  const threshold = rounded(content.detectors[each.detector].threshold);
  const answer =
    each.score === null
      ? `${each.detector}: ${each.status.replaceAll("_", " ")}`
      : `${each.detector} scored ${each.score.toFixed(3)}, and flags from ${threshold}`;
  const row = (title, value, className = "") => [
    element("dt", { className }, upperFirst(title)),
    element("dd", { className }, value),
  ];
  const groups = content.facets.flatMap((title, place) => row(title, each.facets[place]));
  const values = content.measurements.flatMap(({ title, unit, column, flags }, place) => {
    const isChosen = column === wanted.measurement;
    if (flags && !isChosen) return [];
    return row(`${title} (${unit})`, rounded(each.values[place]), isChosen ? "chosen" : "");
  });
  const copy = `This is a smaller copy, of at most its first ${content.previewSeconds} seconds.`;
  return element(
    "article",
    {},
    picture(each),
    element("h2", {}, upperFirst(each.kind)),
    element("p", {}, answer),
    element("p", { className: "video" }, each.video),
    each.people.length && element("p", { className: "soft" }, each.people.join(" on ")),
    each.clip && !each.isOriginal && element("p", { className: "soft" }, copy),
    ...each.flags.map((flag) => element("p", { className: "flag" }, `Among clips that ${flag}.`)),
    crops(each),
    element("dl", {}, ...groups, ...values),
  );
}

function showMore() {
  const wanted = chosen();
  list.append(...matching.slice(shown, shown + PAGE).map((each) => card(each, wanted)));
  shown = Math.min(shown + PAGE, matching.length);
  while (list.children.length > MOST_SHOWN) list.firstChild.remove();
  more.hidden = shown === matching.length;
  const [count, total] = [matching, content.cases].map((each) => each.length.toLocaleString("en"));
  const part = `Showing ${shown - list.children.length + 1} to ${shown}.`;
  document.getElementById("count").textContent =
    `${count} of ${total} errors. ${list.children.length < matching.length ? part : ""}`;
}

function update() {
  for (const name of ["from", "to", "order"]) {
    if (form.elements[name]) form.elements[name].disabled = !form.elements.measurement.value;
  }
  const wanted = chosen();
  matching = content.cases.filter((each) => fits(each, wanted));
  if (wanted.order) {
    const sign = wanted.order === "lowest" ? 1 : -1;
    const place = placeOf(wanted.measurement);
    const key = (each) => (each.values[place] === null ? Number.MAX_VALUE : sign * each.values[place]);
    matching.sort((first, second) => key(first) - key(second));
  }
  const finding = content.findings.find((each) => each.number === Number(wanted.finding));
  Object.assign(document.getElementById("finding-text"), {
    hidden: !finding,
    textContent: finding ? `${finding.text} Below are the errors of the side that is worse off.` : "",
  });
  list.replaceChildren();
  shown = 0;
  showMore();
  history.replaceState(null, "", `#${new URLSearchParams(wanted)}`);
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const control of form.elements) {
    if (control.name) control.value = wanted.get(control.name) ?? "";
  }
  update();
}

addFilters();
form.addEventListener("input", update);
form.addEventListener("reset", () => setTimeout(update));
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
addEventListener("hashchange", followAddress);
followAddress();
