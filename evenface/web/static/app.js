// Sends forms without leaving the page, and says when one was not saved. The server renders all.
import { hasUnsent, morph, unsent } from "./morph.js";

const MS_BETWEEN_POLLS = 700;
const MS_AFTER_TYPING = 600;
const BUSY = 202;
const CHANGED_ELSEWHERE = 412;
const NO_SERVER = "Evenface does not answer. Start it again with “evenface open”, and use the address that it prints.";

const saved = document.getElementById("saved");
const alerts = new Map();
const timers = new Map();
let queue = Promise.resolve();
let saving = 0;
let latestView = 0;
let isUsingKeys = false;

/** Requests take turns, so that an older page never replaces a newer one. */
function enqueue(task) {
  queue = queue.then(task).catch(reportError);
  return queue;
}

function later(key, milliseconds, task) {
  clearTimeout(timers.get(key));
  timers.set(key, setTimeout(task, milliseconds));
}

function say(text, milliseconds) {
  saved.textContent = text;
  clearTimeout(timers.get(saved));
  if (milliseconds) later(saved, milliseconds, () => say(""));
}

function clearAlert(key) {
  alerts.get(key)?.remove();
  alerts.delete(key);
  key.classList?.remove("failed");
}

function showAlert(key, title, message, retry, retryText = "Try again") {
  clearAlert(key);
  const box = document.getElementById("alert").content.firstElementChild.cloneNode(true);
  box.querySelector("b").textContent = title;
  box.querySelector("span").textContent = message;
  Object.assign(box.querySelector(".retry"), { textContent: retryText, onclick: retry });
  box.querySelector(".dismiss").onclick = () => clearAlert(key);
  if (key.matches?.("[data-auto]")) {
    // A field must never go on showing what is not saved, with nothing to say so.
    Object.assign(box.querySelector(".dismiss"), { textContent: "Drop my change", onclick: () => dropChange(key) });
  }
  alerts.set(key, box);
  document.getElementById("alerts").append(box);
  key.classList?.add("failed");
  say("");
}

function dropChange(form) {
  clearAlert(form);
  markSent(form);
  refresh();
}

async function ask(address, options) {
  try {
    const response = await fetch(address, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const problem = (page.querySelector("[data-problem]") ?? page.body).textContent;
    // A server that was started anew has another token.
    const { ok, status, url, redirected } = response;
    return { ok, status, url, redirected, page, problem: status === 403 ? NO_SERVER : problem };
  } catch {
    return { ok: false, problem: NO_SERVER };
  }
}

function show({ page, status, url }) {
  history.replaceState(null, "", url + location.hash);
  if (status === BUSY) {
    say(`${page.querySelector("[data-activity]").textContent}…`);
    later("poll", 100, refresh);
    return;
  }
  if (saved.textContent.endsWith("…")) say("");
  document.title = page.title;
  morph(document.getElementById("app"), page.getElementById("app"));
  pollIfNeeded();
}

function pollIfNeeded() {
  if (document.querySelector("[data-poll]")) later("poll", MS_BETWEEN_POLLS, refresh);
}

/** Show an address, or the present one. Of several that wait, only the last is fetched. */
function view(address, form) {
  const number = address ? ++latestView : latestView;
  return enqueue(async () => {
    if (number !== latestView) return;
    const reply = await ask(address ?? location.href);
    if (!reply.page?.getElementById("app")) {
      showAlert("view", "This page is out of date.", reply.problem, () => view(address, form));
      return;
    }
    clearAlert("view");
    if (form && address === addressOf(form)) markSent(form);
    show(reply);
  });
}

const refresh = () => view();
const addressOf = (form) => `${location.pathname}?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
const markSent = (form) => [...form.elements].forEach((control) => unsent.delete(control));
const stateOf = (form) => JSON.stringify([...new FormData(form)]);

function save(form, button, overwrite = false) {
  // A button's form may be another's by its turn, so what it says is taken now.
  const pressed = new FormData(form, button);
  const address = form.getAttribute("action");
  const isAuto = form.matches("[data-auto]");
  saving += 1;
  return enqueue(async () => {
    if (isAuto && !hasUnsent(form)) return;
    if (form.matches(".start, .signing") && document.querySelector("form[data-auto].failed")) {
      showAlert(form, "That was not done.", "First correct or drop the change that is not saved.", () => save(form, button));
      return;
    }
    const body = isAuto ? new FormData(form) : pressed;
    // An answer that was saved just before is part of what is signed.
    if (body.has("seen")) body.set("seen", form.elements.seen.value);
    if (overwrite) body.set("overwrite", "yes");
    const state = stateOf(form);
    say("Saving…");
    const reply = await ask(address, { method: "POST", body });
    if (!reply.ok && !reply.redirected) {
      const isConflict = reply.status === CHANGED_ELSEWHERE;
      const retry = () => save(form, button, isConflict);
      showAlert(form, isAuto ? "Not saved." : "That was not done.", reply.problem, retry, isConflict ? "Save mine instead" : undefined);
      return;
    }
    clearAlert(form);
    if (state === stateOf(form)) markSent(form);
    if (body.has("was")) form.elements.was.value = body.get("value");
    say(address.includes("/run/") ? "" : "Saved", 1500);
    if (new URL(reply.url).pathname === location.pathname) show(reply);
    else setTimeout(() => location.assign(reply.url));
  }).finally(() => (saving -= 1));
}

function send(form, button) {
  clearTimeout(timers.get(form));
  if (form.matches("[data-live]")) view(addressOf(form), form);
  else save(form, button);
}

const sendsItself = (control) => control.form?.matches("[data-auto], [data-live]");

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.matches("[data-auto], [data-live]")) return send(form);
  if (form.hasAttribute("aria-busy")) return; // A double click.
  form.setAttribute("aria-busy", "true");
  save(form, event.submitter).finally(() => form.removeAttribute("aria-busy"));
});

addEventListener("input", ({ target }) => {
  unsent.add(target);
  if (target.type === "range") send(target.form);
  else if (sendsItself(target) && target.matches("textarea, [type=search]")) later(target.form, MS_AFTER_TYPING, () => send(target.form));
});

addEventListener("change", ({ target }) => {
  // Arrow keys pass through a menu's other values, and each would change a setting.
  const isPassing = isUsingKeys && target.matches("[data-auto] select");
  if (sendsItself(target) && !isPassing) send(target.form);
});

addEventListener("focusout", ({ target }) => {
  if (target.matches("[data-auto] select") && unsent.has(target)) send(target.form);
});

addEventListener("keydown", ({ key, target }) => {
  isUsingKeys = key !== "Enter" && key !== " ";
  if (key === "Enter" && target.matches("[data-auto] select") && unsent.has(target)) send(target.form);
});

addEventListener("pointerdown", () => (isUsingKeys = false));

addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]:not([download], [target], [href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.matches("[data-stay]")) {
    event.preventDefault();
    view(link.href);
  } else if (saving) {
    event.preventDefault();
    const address = link.href;
    await queue;
    setTimeout(() => location.assign(address));
  }
});

addEventListener("beforeunload", (event) => {
  const waiting = [...document.querySelectorAll("form[data-auto]")].filter(hasUnsent);
  // The user may leave despite the browser's warning, and a beacon outlives the page.
  for (const form of waiting) navigator.sendBeacon(form.getAttribute("action"), new FormData(form));
  if (saving || waiting.length) event.preventDefault();
});

// Another tab may have changed things, and Back may bring a page as it was.
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
document.addEventListener("visibilitychange", () => document.hidden || refresh());

if (document.querySelector("[data-activity]")) {
  // The page that follows this one is loaded whole, so that the browser goes to its anchor.
  const wait = async () => ((await ask(location.href)).status === BUSY ? setTimeout(wait, 100) : location.reload());
  wait();
} else {
  pollIfNeeded();
}
