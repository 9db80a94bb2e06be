// Building the page. Text only ever enters it as text nodes and attribute values.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), guarded(value));
    else if ((value ?? false) !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** So that no fault of an action goes unseen. */
export function guarded(action) {
  return async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      notify(sentence(error.message), { problem: true });
    }
  };
}

export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}

/** A problem stays until it is dismissed. */
export function notify(text, { problem = false } = {}) {
  const notice = h("p", { class: problem ? "notice problem" : "notice" }, h("span", {}, text));
  if (problem) notice.append(button("Dismiss", () => notice.remove()));
  else setTimeout(() => notice.remove(), 4000);
  const notices = document.getElementById("notices");
  for (const old of [...notices.children]) if (old.firstChild.textContent === text) old.remove();
  notices.append(notice);
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const built = new WeakMap();

/** Makes the children match the items. One whose key is unchanged stays, with its focus. */
export function keep(parent, items, keyOf, build) {
  const before = built.get(parent) ?? new Map();
  const now = new Map();
  for (const item of items) {
    let key = keyOf(item);
    while (now.has(key)) key += "+";
    now.set(key, before.get(key) ?? build(item));
  }
  for (const [key, node] of before) if (!now.has(key)) node.remove();
  let next = parent.firstChild;
  for (const node of now.values()) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  built.set(parent, now);
  return [...now.values()];
}

/** Runs it now and again, until the signal aborts. A page that wakes does not wait its turn. */
export async function repeat(milliseconds, signal, work) {
  while (!signal.aborted) {
    await work();
    const woken = new AbortController();
    await new Promise((wake) => {
      setTimeout(wake, milliseconds);
      document.addEventListener("visibilitychange", wake, { signal: woken.signal });
    });
    woken.abort();
  }
}

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  const lead = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`;
  return `${lead}:${two(whole % 60)}`;
}

/** Where storage is blocked or full, the page only forgets. */
export function stored(key, initial, lasting = false) {
  const place = () => (lasting ? localStorage : sessionStorage);
  let value = initial;
  try {
    value = JSON.parse(place().getItem(key)) ?? initial;
  } catch {}
  return {
    get value() {
      return value;
    },
    set value(next) {
      value = next;
      try {
        place().setItem(key, JSON.stringify(next));
      } catch {}
    },
  };
}

export function warnBeforeLeaving(signal) {
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
}
