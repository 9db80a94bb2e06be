// Draws turns. A word is [start, end, text with its space, probability, language, provisional].

import { clock, h, keep, stored } from "./dom.js";
import { nameOf, written } from "./languages.js";

export const DOUBTFUL = 0.5;
export const SENTENCE_END = /[.?!…。？！؟۔।]$/;
const COLOURS = 8;
const SHOWN = { original: "Original", both: "Both", translation: "Translation" };

export const middle = (word) => (word[0] + word[1]) / 2;
export const textOf = (words) =>
  words
    .map((word) => word[2])
    .join("")
    .trim();

/** The number of items, at the front, for which it holds. */
export function count(items, holds) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const half = (low + high) >> 1;
    if (holds(items[half])) low = half + 1;
    else high = half;
  }
  return low;
}

export class TurnList {
  element = h("div", { class: "turns" });
  turns = [];
  nodes = []; // one for each turn, with its `spans` and its `translations`

  constructor() {
    const choice = stored("show", "both", true);
    const option = ([value, label]) => {
      const onchange = () => (this.element.dataset.show = choice.value = value);
      return h(
        "label",
        {},
        h("input", { type: "radio", name: "show", checked: value === choice.value, onchange }),
        label,
      );
    };
    this.element.dataset.show = choice.value;
    const group = { class: "segmented", role: "radiogroup", "aria-label": "Show", hidden: true };
    this.chooser = h("div", group, Object.entries(SHOWN).map(option));
  }

  show(turns, translations, gaps) {
    const items = turns.map((turn) => ({ turn, translations: [], at: turn.words[0][0] }));
    for (const own of translations) {
      items[
        Math.max(count(items, ({ at }) => at <= (own.start + own.end) / 2) - 1, 0)
      ]?.translations.push(own);
    }
    for (const gap of gaps) {
      const at = (gap.start + gap.end) / 2;
      items.splice(
        count(items, (item) => item.at <= at),
        0,
        { gap, at },
      );
    }
    const keyOf = ({ turn, gap, translations }) =>
      gap
        ? JSON.stringify(gap)
        : translations.reduce((key, own) => key + own.start + own.text, turn.key);
    const nodes = keep(this.element, items, keyOf, (item) =>
      item.gap ? gapNode(item.gap) : turnNode(item),
    );
    this.turns = turns;
    this.nodes = nodes.filter((node) => node.spans);
    if (translations.length) this.chooser.hidden = false;
  }
}

function gapNode({ start, end, reason }) {
  const label = reason.charAt(0).toUpperCase() + reason.slice(1);
  return h(
    "p",
    { class: "gap" },
    h("span", {}, h("bdi", {}, label), ` · ${clock(start)} to ${clock(end)}`),
  );
}

function turnNode({ turn, translations }) {
  const { words, speaker, language, suspected } = turn;
  const spans = [];
  const said = h("div", { class: "said" });

  function passage(end, translation) {
    if (end === spans.length) return;
    const original = h("p", { class: translation && "translated", ...written(language) });
    for (const [, , text, probability, own, provisional] of words.slice(spans.length, end)) {
      const span = document.createElement("span");
      span.textContent = text.trimStart();
      if (provisional) span.className = "provisional";
      else if (probability < DOUBTFUL) span.className = "doubtful";
      if (own !== language) Object.assign(span, { lang: own, title: nameOf(own) });
      if (text[0] === " ") original.append(" ");
      spans.push(original.appendChild(span));
    }
    said.append(original);
    if (translation) {
      const mark = h(
        "span",
        { class: "mark", lang: "en", dir: "ltr", title: "Machine translation" },
        `→ ${translation.language}`,
      );
      said.append(
        h(
          "p",
          { class: "translation", ...written(translation.language) },
          mark,
          " ",
          translation.text,
        ),
      );
    }
  }

  for (const own of translations) {
    const inside = (word, index) =>
      index >= spans.length && own.start <= middle(word) && middle(word) <= own.end;
    if (!words.some(inside)) continue;
    passage(words.findIndex(inside));
    passage(words.findLastIndex(inside) + 1, own);
  }
  passage(words.length);

  const languages = [...new Set([language, ...words.map((word) => word[4])])]
    .map(nameOf)
    .join(", ");
  const facts = `${clock(words[0][0])} · ${languages}${suspected ? ` (sounds like ${nameOf(suspected)})` : ""}`;
  const who = h(
    "div",
    { class: "who" },
    speaker && h("bdi", { class: "speaker" }, speaker),
    " ",
    h("span", { class: "facts" }, facts),
  );
  const node = h(
    "div",
    { class: "turn", "data-colour": speaker ? colourOf(speaker) : null },
    who,
    said,
  );
  node.style.setProperty(
    "--letters",
    words.reduce((sum, word) => sum + word[2].length, 0),
  );
  return Object.assign(node, { spans, translations });
}

const colours = new Map();

export function colourOf(speaker) {
  if (!colours.has(speaker)) colours.set(speaker, colours.size % COLOURS);
  return colours.get(speaker);
}
