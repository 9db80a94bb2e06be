import { button, h, sentence } from "./dom.js";

/** Resolves with what `act` gave once that has worked, or with nothing if it was closed. */
export function ask({ title, body, submit, act = () => true, danger = false, wide = false }) {
  const problem = h("p", { class: "problem", role: "alert" });
  const confirm = submit && h("button", { class: danger ? "danger" : "primary" }, submit);
  const cancel = button(submit ? "Cancel" : "Close", () => dialog.close(), { autofocus: danger });
  let result;
  let busy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (busy || !confirm) return;
    busy = confirm.disabled = cancel.disabled = true;
    problem.textContent = "";
    dialog.ariaBusy = "true";
    try {
      result = (await act(form.elements)) ?? true;
      dialog.close();
    } catch (error) {
      problem.textContent = sentence(error.message);
    }
    busy = confirm.disabled = cancel.disabled = false;
    dialog.ariaBusy = "false";
  }

  const heading = h("h2", { dir: "auto" }, title);
  const form = h("form", { onsubmit }, heading, body, problem, h("footer", {}, cancel, confirm));
  const oncancel = (event) => busy && event.preventDefault();
  const dialog = h("dialog", { "aria-label": title, class: wide && "wide", oncancel }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(result);
    });
  });
}

export function field(label, control, hint) {
  return h(
    "div",
    { class: "field" },
    h("label", {}, h("span", {}, label), control),
    hint && note(hint),
  );
}

export function tick(label, attributes) {
  return h("label", { class: "tick" }, h("input", { type: "checkbox", ...attributes }), label);
}

export function select(attributes, pairs, chosen) {
  const option = ([value, label]) => {
    const element = new Option(label, value);
    element.defaultSelected = value === chosen;
    return element;
  };
  return h("select", attributes, pairs.map(option));
}

export function note(...text) {
  return h("p", { class: "note" }, ...text);
}
