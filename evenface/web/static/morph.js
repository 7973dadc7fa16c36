// Changes a page in place to match a new one, so that focus, scrolling and playing clips stay.

/** The controls that the user has changed, and whose values the server does not have yet. */
export const unsent = new WeakSet();

export const hasUnsent = (form) => [...form.elements].some((control) => unsent.has(control));

// A form's own properties are hidden by controls of the same name, so attributes are read.
const keyOf = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // Such a form also holds the value that the user began from, by which a conflict is told.
  if (old.matches("form[data-auto]") && hasUnsent(old)) return;
  const { value, checked } = fresh;
  copyAttributes(old, fresh);
  morphChildren(old, fresh);
  if (old.matches("input:not([type=file]), select, textarea") && !unsent.has(old)) {
    // The server trims an answer, which must not eat the space that was just typed.
    if (old.value.trim() !== value.trim()) old.value = value;
    if (old.type === "checkbox") old.checked = checked;
  }
}

function copyAttributes(old, fresh) {
  const isTheUsers = (name) => name === "open" && old.nodeName === "DETAILS";
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !isTheUsers(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isTheUsers(name)) old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  let next = old.firstChild;
  const drop = (until) => {
    while (next !== until) {
      const gone = next;
      next = next.nextSibling;
      gone.remove();
    }
  };
  const wanted = new Set([...fresh.children].map(keyOf));
  const isToStay = (node) => node.getAttribute?.("id") && wanted.has(keyOf(node));
  for (const child of [...fresh.childNodes]) {
    const mayPass = (node) => (child.getAttribute?.("id") ? true : child.nodeType === Node.ELEMENT_NODE && !isToStay(node));
    let match = next;
    while (match && keyOf(match) !== keyOf(child) && mayPass(match)) match = match.nextSibling;
    if (match && keyOf(match) === keyOf(child)) {
      drop(match);
      next = match.nextSibling;
      morph(match, child);
    } else {
      old.insertBefore(child, next);
    }
  }
  drop(null);
}
