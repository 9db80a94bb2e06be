// A turn as fields to type in. What was typed stays on the page until it is saved or given up.

import { note } from "./dialogs.js";
import { button, clock, h, notify, sentence, warnBeforeLeaving } from "./dom.js";
import { written } from "./languages.js";
import { middle, textOf } from "./turns.js";

const RETRY_MS = 3000;

/** `early` is what was typed before the field could open. */
export function typeIn(record, { turn, node, at }, early, leaving, onOver) {
  const over = new AbortController();
  const area = (text, language, label) => {
    const element = h("textarea", { "aria-label": label, rows: 1, ...written(language) }, text);
    const fit = () => {
      element.style.height = "auto";
      element.style.height = `${element.scrollHeight + 2}px`;
    };
    element.addEventListener("input", fit);
    queueMicrotask(fit);
    return element;
  };
  const original = area(textOf(turn.words), turn.language, "The turn's text");
  const translations = node.translations.map((own) => ({
    ...own,
    area: area(own.text, own.language, "Translation"),
  }));
  const problem = h("div", { role: "alert" });
  const form = h(
    "div",
    { class: "typing", tabindex: -1 },
    original,
    translations.map((own) => own.area),
    problem,
  );
  // A press must not take the focus from the field, which would save it.
  const onmousedown = (event) => event.preventDefault();
  const buttons = [
    button("Save", save, { class: "primary", onmousedown }),
    button("Cancel", () => over.abort(), { onmousedown }),
  ];
  form.append(h("div", { class: "actions" }, buttons, note("Enter saves, and Esc gives up.")));
  const areas = [...form.querySelectorAll("textarea")];
  let key = turn.key;
  let saving;
  let conflicting = false;

  /** Resolves when it has worked or failed. Keys that come meanwhile are no part of the text. */
  function save() {
    if (saving || conflicting || over.signal.aborted) return saving;
    for (const own of areas) own.readOnly = true;
    return (saving = send()
      .then(() => over.abort(), explain)
      .finally(() => {
        for (const own of areas) own.readOnly = false;
        saving = undefined;
      }));
  }

  async function send() {
    if (original.value !== original.defaultValue) {
      await record.act({ action: "text", turns: { [key]: original.value } });
      original.defaultValue = original.value;
      key = current()?.key;
    }
    for (const own of translations.filter(({ area, text }) => area.value !== text)) {
      await record.act({
        action: "translation",
        start: own.start,
        was: own.text,
        text: own.area.value,
      });
      own.text = own.area.value;
    }
  }

  /** The reader has gone to another view, so a notice has to hold the text. */
  function abandon() {
    if (over.signal.aborted) return;
    const unsaved = areas.filter((own) => own.value !== own.defaultValue).map((own) => own.value);
    notify(
      `Your edit at ${clock(turn.words[0][0])} was not saved. It read: ${unsaved.join(" / ")}`,
      { problem: true },
    );
    over.abort();
  }

  function current() {
    const [start, end] = [turn.words[0][0], turn.words.at(-1)[1]];
    const shared = ({ words }) =>
      words.filter((word) => start <= middle(word) && middle(word) <= end).length;
    return record.turns.reduce(
      (best, own) => (shared(own) > (best ? shared(best) : 0) ? own : best),
      undefined,
    );
  }

  function explain(error) {
    conflicting = error.code === "conflict";
    if (leaving.aborted && error.code !== "try_later") return abandon();
    if (!conflicting) {
      if (error.code === "try_later") setTimeout(save, RETRY_MS);
      return problem.replaceChildren(
        h("p", { class: "problem" }, `Not saved yet. ${sentence(error.message)}`),
      );
    }
    const theirs = current();
    const texts = translations.map(
      (own) => record.facts.translations.find(({ start }) => start === own.start)?.text,
    );
    const insist = () => {
      key = theirs.key;
      conflicting = false;
      translations.forEach(
        (own, index) => own.area.value !== own.text && (own.text = texts[index] ?? own.text),
      );
      return save();
    };
    problem.replaceChildren(
      h(
        "p",
        { class: "problem" },
        `Not saved. This was changed elsewhere while you typed, ${theirs ? "and now reads:" : "and is gone."}`,
      ),
      ...[theirs && textOf(theirs.words), ...texts]
        .filter(Boolean)
        .map((text) => h("blockquote", { dir: "auto" }, text)),
      h(
        "div",
        { class: "actions" },
        theirs && button("Save mine instead", insist),
        button("Keep that", () => over.abort()),
      ),
    );
  }

  form.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === 229) return; // the key belongs to an input method
    if (event.key === "Escape") over.abort();
    if (event.key === "Enter" && event.target.matches("textarea")) {
      event.preventDefault();
      event.stopPropagation();
      save();
    }
  });
  form.addEventListener("focusout", ({ relatedTarget }) => {
    if (!form.contains(relatedTarget) && document.hasFocus()) save();
  });
  leaving.addEventListener("abort", () => (conflicting ? abandon() : save()), {
    signal: over.signal,
  });
  warnBeforeLeaving(over.signal);

  const said = node.querySelector(".said");
  said.hidden = true;
  node.append(form);
  const end = textOf(turn.words.slice(0, at.word + 1)).length;
  original.focus();
  original.setSelectionRange(end - turn.words[at.word][2].trim().length, end);
  if (early) original.setRangeText(early, original.selectionStart, original.selectionEnd, "end");
  over.signal.addEventListener("abort", () => {
    if (form.contains(document.activeElement)) node.focus({ preventScroll: true });
    said.hidden = false;
    form.remove();
    onOver();
  });
  return { save, focus: () => original.focus() };
}
