// The word that keys and buttons act on, and the selection that ends at it.

import { DOUBTFUL, SENTENCE_END, count, middle } from "./turns.js";

export class Cursor {
  at = { turn: 0, word: 0 };
  #from = this.at;
  #marked = [];
  #list;
  #stop; // the one turn that Tab stops at

  constructor(list) {
    this.#list = list;
  }

  get turn() {
    return this.#list.turns[this.at.turn];
  }

  get node() {
    return this.#list.nodes[this.at.turn];
  }

  get word() {
    return this.wordAt(this.at);
  }

  wordAt(place) {
    return place && this.#list.turns[place.turn]?.words[place.word];
  }

  spanAt(place) {
    return this.#list.nodes[place.turn]?.spans[place.word];
  }

  /** The last word that has begun by then. */
  placeAt(time) {
    const turns = this.#list.turns;
    const turn = Math.max(count(turns, ({ words }) => words[0][0] <= time) - 1, 0);
    return {
      turn,
      word: Math.max(count(turns[turn]?.words ?? [], (word) => word[0] <= time) - 1, 0),
    };
  }

  placeOf(element) {
    const node = element?.closest(".turn");
    const turn = this.#list.nodes.indexOf(node);
    return turn < 0 ? undefined : { turn, word: Math.max(node.spans.indexOf(element), 0) };
  }

  /** The place one word on, or one back. */
  beside({ turn, word }, way) {
    const turns = this.#list.turns;
    if (turns[turn]?.words[word + way]) return { turn, word: word + way };
    return (
      turns[turn + way] && {
        turn: turn + way,
        word: way > 0 ? 0 : turns[turn + way].words.length - 1,
      }
    );
  }

  nextDoubtful(way) {
    let place = this.beside(this.at, way);
    while (place && this.wordAt(place)[3] >= DOUBTFUL) place = this.beside(place, way);
    return place;
  }

  /** Its first and last places. */
  get selection() {
    return [this.#from, this.at].sort((a, b) => a.turn - b.turn || a.word - b.word);
  }

  get selecting() {
    return this.wordAt(this.#from) !== this.word;
  }

  get selected() {
    const [first, last] = this.selection;
    const places = [first];
    while (places.at(-1).turn !== last.turn || places.at(-1).word !== last.word)
      places.push(this.beside(places.at(-1), 1));
    return places;
  }

  /** The start and end of the selection or, without one, of the sentence. */
  get stretch() {
    const [first, last] = this.selection.map((place) => this.wordAt(place));
    if (first !== last) return [first[0], last[1]];
    const { words } = this.turn;
    const start =
      words.findLastIndex((word, index) => index < this.at.word && SENTENCE_END.test(word[2])) + 1;
    const end =
      words.slice(this.at.word).find((word) => SENTENCE_END.test(word[2])) ?? words.at(-1);
    return [words[start][0], end[1]];
  }

  move(place, { extend = false, focus = true } = {}) {
    if (!this.wordAt(place)) return;
    this.at = place;
    if (!extend) this.#from = place;
    for (const span of this.#marked) span.classList.remove("cursor");
    this.#marked = this.selected.map((own) => this.spanAt(own));
    for (const span of this.#marked) span.classList.add("cursor");
    const stop = this.#stop;
    const held = stop === document.activeElement;
    (this.#stop = this.node).tabIndex = 0;
    if (focus || held) this.node.focus({ preventScroll: true });
    if (focus) this.spanAt(place).scrollIntoView({ block: "nearest" });
    if (stop !== this.node) stop?.removeAttribute("tabindex");
  }

  /** Stays on the same moment while the turns are drawn again. */
  through(redraw) {
    const [from, at] = [this.#from, this.at].map((place) =>
      this.wordAt(place) ? middle(this.wordAt(place)) : 0,
    );
    const focused = this.node === document.activeElement;
    redraw();
    this.#from = this.placeAt(from);
    this.move(this.placeAt(at), { extend: true, focus: false });
    if (focused) this.node?.focus({ preventScroll: true });
  }
}
