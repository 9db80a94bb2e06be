// Search and replace. A replacement is an edit of the text that was shown, like any typed one.

import { call, get, link } from "./api.js";
import { ask, field, note, tick } from "./dialogs.js";
import { button, clock, h, sentence } from "./dom.js";
import { titleOf } from "./frame.js";
import { Record } from "./record.js";

const CONTEXT = 50;

/** `record` is the one that is open, if any. */
export async function searchDialog(record, onJump) {
  const sought = h("input", { dir: "auto", maxlength: 200 });
  const replacement = h("input", { dir: "auto", maxlength: 200 });
  const options = [
    tick("Whole words", {}),
    tick("Match case", {}),
    record && tick("In all transcripts", {}),
  ];
  const results = h("ul", { class: "hits" });
  const status = h("p", { role: "status" });
  const replace = button("Replace the ticked", () => reporting(replaceTicked), {
    class: "primary",
    disabled: true,
  });
  const undo = button("Undo that", () => reporting(undoLast), { hidden: true });
  let titles;
  let hits = [];
  let made = [];

  const reporting = (work) =>
    work().catch((error) => (status.textContent = sentence(error.message)));
  const plural = (number, noun) =>
    `${number} ${noun}${number === 1 ? "" : noun.endsWith("h") ? "es" : "s"}`;
  const matches = (own) => own.reduce((sum, hit) => sum + (hit.parts.length - 1) / 2, 0);

  async function find() {
    if (!sought.value.trim()) return sought.focus();
    const [whole_words, match_case, everywhere] = options.map((own) => !own || own.control.checked);
    status.textContent = "Searching…";
    titles ??= new Map((await get("meetings")).map((own) => [own.meeting, titleOf(own)]));
    const found = await call("POST", "search", {
      text: sought.value,
      whole_words,
      match_case,
      meeting: everywhere ? null : record.id,
    });
    hits = found.hits;
    results.replaceChildren(...hits.map((hit) => row(hit, everywhere)));
    replace.disabled = !hits.length;
    status.textContent = [
      `${plural(matches(hits), "match")} in ${plural(new Set(hits.map((hit) => hit.meeting)).size, "transcript")}.`,
      found.more && "There are more, which show once these are replaced.",
      found.unread.length &&
        `Not searched: ${found.unread.map((id) => titles.get(id)).join(", ")}.`,
    ]
      .filter(Boolean)
      .join(" ");
  }

  function row(hit, titled) {
    const place = [titled && titles.get(hit.meeting), clock(hit.start), hit.speaker]
      .filter(Boolean)
      .join(" · ");
    const shown = hit.parts.map((part, index) => {
      if (index % 2) return h("mark", {}, part);
      const [before, after] = [
        index > 0 ? part.slice(0, CONTEXT) : "",
        index < hit.parts.length - 1 ? part.slice(-CONTEXT) : "",
      ];
      return part.length > before.length + after.length
        ? `${before}…${after}`.toWellFormed()
        : part;
    });
    const onclick = (event) => {
      if (hit.meeting !== record?.id) return;
      event.preventDefault();
      results.closest("dialog").close();
      onJump(hit.start);
    };
    hit.box = h("input", { type: "checkbox", checked: true, "aria-label": `Replace at ${place}` });
    const jump = h("a", { href: link({ meeting: hit.meeting, at: hit.start }), onclick }, place);
    return h("li", {}, hit.box, h("div", {}, jump, h("p", { dir: "auto" }, shown)));
  }

  async function replaceTicked() {
    const failures = [];
    let replaced = 0;
    replace.disabled = true;
    made = [];
    for (const [id, own] of Map.groupBy(
      hits.filter((hit) => hit.box.checked),
      (hit) => hit.meeting,
    )) {
      const target = id === record?.id ? record : new Record(id);
      const texts = own.map(({ turn, parts }) => [
        turn,
        parts.map((part, index) => (index % 2 ? replacement.value : part)).join(""),
      ]);
      try {
        const edit = await target.post({ action: "text", turns: Object.fromEntries(texts) });
        if (edit) made.push(target) && target.remember(edit);
        replaced += matches(own);
      } catch (error) {
        failures.push(`${titles.get(id)} is unchanged: ${error.message}.`);
      }
    }
    await settle(`Replaced ${plural(replaced, "match")}. ${failures.join(" ")}`);
  }

  async function undoLast() {
    for (; made.length; made.pop()) await made.at(-1).revert("undo");
    await settle("Undone.");
  }

  async function settle(outcome) {
    undo.hidden = !made.length;
    await Promise.all([record?.refresh(), find()]);
    status.textContent = outcome;
  }

  // What is listed is what gets replaced, so a list that no longer fits the terms must go.
  for (const term of [sought, ...options].filter(Boolean))
    term.addEventListener("input", () => (replace.disabled = true));
  sought.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && !event.isComposing && reporting(find),
  );
  await ask({
    title: "Search and replace",
    wide: true,
    body: [
      h("div", { class: "pair" }, field("Find", sought), field("Replace with", replacement)),
      h("div", { class: "actions" }, options),
      h(
        "div",
        { class: "actions" },
        button("Search", () => reporting(find)),
        replace,
        undo,
      ),
      status,
      results,
      !record && note("Corrections are made to the original text, and not to translations."),
    ],
  });
}
