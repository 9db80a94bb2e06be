// What a live meeting's events add up to.

import { UNSPACED } from "./languages.js";
import { SENTENCE_END, count, middle } from "./turns.js";

const PAUSE_S = 1.5;
const LONG_S = 45;
const SPACED = /^[\0-\u052f\u1e00-\u1eff]*$/;

export class Captions {
  translations = [];
  gaps = [];
  #words = []; // final ones, in order
  #partial = [];
  #turns = [];
  #changedFrom = 0; // among the words

  take(event) {
    if (event.type === "partial") this.#partial = wordsOf(event.segment, true);
    if (event.type === "final" || event.type === "done") this.#partial = [];
    if (event.type === "final") {
      const at = count(this.#words, (word) => word[0] <= event.segment.start);
      this.#words.splice(at, 0, ...wordsOf(event.segment, false));
      this.#changedFrom = Math.min(this.#changedFrom, at);
    }
    if (event.type === "translation" && event.text) {
      this.translations.splice(
        count(this.translations, (own) => own.start <= event.start),
        0,
        event,
      );
    }
    if (event.type === "gap") {
      const last = this.gaps.at(-1);
      if (last?.reason === event.reason && event.start <= last.end) last.end = event.end;
      else this.gaps.push({ ...event });
    }
    for (const { start, end, speaker } of event.ranges ?? []) {
      const [first, last] = [start, end].map((time) =>
        count(this.#words, (word) => middle(word) < time - 1e-6),
      );
      for (const word of this.#words.slice(first, last)) word.speaker = speaker;
      this.#changedFrom = Math.min(this.#changedFrom, first);
    }
  }

  /** Only those from the first change on are made again. */
  get turns() {
    const kept = Math.max(count(this.#turns, (turn) => turn.first < this.#changedFrom) - 1, 0);
    const from = this.#turns[kept]?.first ?? 0;
    const turns = (this.#turns = this.#turns.slice(0, kept));
    [...this.#words.slice(from), ...this.#partial].forEach((word, index) => {
      let turn = turns.length > kept ? turns.at(-1) : undefined;
      if (!turn || !continues(turn, word)) {
        turn = {
          first: from + index,
          speaker: word.speaker,
          language: word.host,
          suspected: word.suspected,
          words: [],
          key: `${word[0]} ${word.speaker}`,
        };
        turns.push(turn);
      }
      const joint = (turn.words.at(-1)?.[2].at(-1) ?? "") + word[2][0];
      if (word.opens && word[2][0] !== " " && (!UNSPACED.test(word.host) || SPACED.test(joint)))
        word[2] = ` ${word[2]}`;
      turn.words.push(word);
      turn.azimuth = word.azimuth ?? turn.azimuth;
      turn.key += (word[5] ? "~" : "|") + word[2] + word[4];
    });
    this.#changedFrom = this.#words.length;
    return turns;
  }
}

function continues({ words }, word) {
  const last = words.at(-1);
  const same =
    last.host === word.host && last.speaker === word.speaker && last.suspected === word.suspected;
  const longest = SENTENCE_END.test(last[2]) ? LONG_S : 2 * LONG_S;
  // A label may have been revised since the turn was numbered.
  return (
    same &&
    (word.speaker || last.turn === word.turn) &&
    word[0] - last[1] < PAUSE_S &&
    word[0] - words[0][0] < longest
  );
}

/** The segment's text tells where spaces stand between its words. */
function wordsOf(segment, provisional) {
  const {
    words,
    text,
    speaker,
    turn,
    azimuth,
    language: host,
    suspected_language: suspected,
  } = segment;
  let at = 0;
  return words.map((word, index) => {
    const own = (text[at] === " " ? " " : "") + word.text;
    at += own.length;
    const fields = [word.start, word.end, own, word.probability, word.language, provisional];
    return Object.assign(fields, { speaker, turn, host, suspected, azimuth, opens: index === 0 });
  });
}
