"use strict";

// Each case has its card as HTML, and the values that it is filtered by.
const cases = JSON.parse(document.getElementById("evenface-cases").textContent);
const form = document.getElementById("filters");
const list = document.getElementById("cases");
const count = document.getElementById("count");
const more = document.getElementById("more");
const back = document.getElementById("back");
// Browsers allow a page only so many players, so the cases are shown in pages.
const PAGE = 24;
const MOST_SHOWN = 10 * PAGE;
let matching = [];
let shown = 0;

const chosen = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));

function fits(each, wanted) {
  const value = each.values[wanted.measurement];
  return (
    (!wanted.finding || each.findings.includes(Number(wanted.finding))) &&
    (!wanted.detector || each.detector === wanted.detector) &&
    (!wanted.kind || each.kind === wanted.kind) &&
    (!wanted.flag || each.flags.includes(wanted.flag)) &&
    each.groups.every((group, place) => group === (wanted[`group${place}`] ?? group)) &&
    (!wanted.from || (value !== null && value >= Number(wanted.from))) &&
    (!wanted.to || (value !== null && value <= Number(wanted.to))) &&
    (!wanted.search || each.names.toLowerCase().includes(wanted.search.trim().toLowerCase()))
  );
}

function showMore() {
  for (const each of matching.slice(shown, shown + PAGE)) list.insertAdjacentHTML("beforeend", each.card);
  shown = Math.min(shown + PAGE, matching.length);
  while (list.children.length > MOST_SHOWN) list.firstElementChild.remove();
  more.hidden = shown === matching.length;
  const [some, all] = [matching, cases].map((each) => each.length.toLocaleString("en"));
  const part = `Showing ${shown - list.children.length + 1} to ${shown}.`;
  count.textContent = `${some} of ${all} ${count.dataset.items}. ${list.children.length < matching.length ? part : ""}`;
}

function update() {
  for (const name of ["from", "to", "order"]) {
    if (form.elements[name]) form.elements[name].disabled = !form.elements.measurement.value;
  }
  const wanted = chosen();
  matching = cases.filter((each) => fits(each, wanted));
  if (wanted.order) {
    const sign = wanted.order === "lowest" ? 1 : -1;
    const key = ({ values }) => (values[wanted.measurement] === null ? Number.MAX_VALUE : sign * values[wanted.measurement]);
    matching.sort((first, second) => key(first) - key(second));
  }
  for (const text of document.querySelectorAll(".finding")) text.hidden = text.dataset.finding !== wanted.finding;
  if (back) back.hash = wanted.finding ? `finding-${wanted.finding}` : "";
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

form.addEventListener("input", update);
form.addEventListener("reset", () => setTimeout(update));
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
addEventListener("hashchange", followAddress);
followAddress();
