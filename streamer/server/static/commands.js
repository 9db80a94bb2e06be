// All that the editor can do, each with its button, its key and its line in the help.

import { ask, note } from "./dialogs.js";
import { h, notify } from "./dom.js";
import { eraseDialog, languageDialog, speakerDialog } from "./record-dialogs.js";
import { searchDialog } from "./search.js";

const RUN_UP_S = 1;

export function commandsFor({ record, cursor, player, server, type, jump }) {
  const audio = () => record.facts.audio;
  const text = () => cursor.turn;
  let pausedAt;

  function toggle() {
    if (!player.playing)
      return player.play(pausedAt === cursor.at || player.looping ? undefined : cursor.word?.[0]);
    player.pause();
    if (!player.looping && !document.querySelector(".typing"))
      cursor.move(cursor.placeAt(player.time), { focus: false });
    pausedAt = cursor.at;
  }

  function doubtful(way) {
    const place = cursor.nextDoubtful(way);
    if (!place) return notify(`No doubtful word comes ${way > 0 ? "after" : "before"} this one.`);
    cursor.move(place);
    player.play(cursor.word[0] - RUN_UP_S);
  }

  const step = (place) => (event) => cursor.move(place(), { extend: event.shiftKey });
  const turnBeside = (way) => ({ turn: cursor.at.turn + way, word: 0 });
  const split = () => record.act({ action: "split", turn: cursor.turn.key, word: cursor.at.word });
  const merge = () => record.act({ action: "merge", turn: cursor.turn.key });
  const can = (kind) => () => record.history.value[kind].length;
  const listening = { group: "listen", typing: true, when: audio };
  const correcting = { group: "correct", when: text };

  const commands = [
    {
      ...listening,
      key: " ",
      label: () => (player.playing ? "Pause" : "Play"),
      help: "Play or pause",
      run: toggle,
      main: true,
    },
    {
      ...listening,
      key: "l",
      label: () => "Loop",
      pressed: () => player.looping,
      help: "Loop the sentence or the selection",
      run: () => player.loop(player.looping ? undefined : cursor.stretch),
      when: () => audio() && text(),
    },
    {
      ...listening,
      key: "s",
      label: () => `Speed ${player.speed}×`,
      help: "Slow down, and back to full speed",
      run: () => player.slower(),
    },
    {
      group: "listen",
      key: "n",
      label: () => "Next doubtful",
      help: "The next doubtful word; with Shift, the previous one",
      run: (event) => doubtful(event.shiftKey ? -1 : 1),
      when: text,
    },
    { ...correcting, key: "Enter", label: () => "Edit", help: "Edit the turn's text", run: type },
    {
      ...correcting,
      key: "b",
      label: () => "Split",
      help: "Begin a new turn at this word",
      run: split,
      when: () => text() && cursor.at.word,
    },
    {
      ...correcting,
      key: "j",
      label: () => "Merge",
      help: "Join this turn to the one before",
      run: merge,
      when: () => text() && cursor.at.turn,
    },
    {
      ...correcting,
      key: "p",
      label: () => "Speaker",
      help: "Give this turn to another person",
      run: () => speakerDialog(record, cursor.turn, false),
    },
    {
      ...correcting,
      key: "r",
      label: () => "Rename",
      help: "Rename this speaker everywhere",
      run: () => speakerDialog(record, cursor.turn, true),
      when: () => text()?.speaker,
    },
    {
      ...correcting,
      key: "g",
      label: () => "Language",
      help: "Change the turn's language",
      run: () => languageDialog(record, cursor.turn, server.known),
    },
    {
      ...correcting,
      key: "Delete",
      label: () => "Erase",
      help: "Erase the selection from audio and text",
      run: () => eraseDialog(record, cursor, player),
    },
    {
      group: "history",
      key: "z",
      control: true,
      label: () => "Undo",
      help: "Undo your last edit",
      run: (event) => record.revert(event.shiftKey ? "redo" : "undo"),
      when: can("undo"),
      always: true,
    },
    {
      group: "history",
      key: "y",
      control: true,
      label: () => "Redo",
      help: "Redo it",
      run: () => record.revert("redo"),
      when: can("redo"),
    },
    {
      group: "top",
      key: "f",
      label: () => "Search",
      help: "Search and replace",
      run: () => searchDialog(record, jump),
    },
    { group: "top", key: "?", label: () => "Keys", help: "This list", run: () => help(commands) },
    { key: "ArrowRight", run: step(() => cursor.beside(cursor.at, backwards(cursor) ? -1 : 1)) },
    { key: "ArrowLeft", run: step(() => cursor.beside(cursor.at, backwards(cursor) ? 1 : -1)) },
    { key: "ArrowDown", run: step(() => turnBeside(1)) },
    { key: "ArrowUp", run: step(() => turnBeside(-1)) },
  ];
  return commands;
}

function backwards(cursor) {
  return cursor.spanAt(cursor.at)?.parentElement.dir === "rtl";
}

export function keyName({ key, control }) {
  return (
    (control ? "Ctrl+" : "") + (key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key)
  );
}

/** Letters count by their place on the keyboard where they are not Latin, or Alt has changed them. */
export function commandOf(commands, event) {
  const { target, code, altKey } = event;
  const control = event.ctrlKey || event.metaKey;
  const placed = code === "Space" ? " " : code.replace("Key", "").toLowerCase();
  const key = /^[^ -~]$/.test(event.key)
    ? placed
    : event.key.length === 1
      ? event.key.toLowerCase()
      : event.key;
  if (target.closest("dialog")) return undefined;
  if (target.matches("textarea:not([readonly])")) {
    return altKey && !control
      ? commands.find((own) => own.typing && own.key === (key === "k" ? " " : key))
      : undefined;
  }
  // Other controls need these keys themselves.
  if (altKey || (target.matches("a, button, input") && !/^[a-z?]$/.test(key))) return undefined;
  return commands.find((own) => own.key === key && Boolean(own.control) === control);
}

function help(commands) {
  const rows = [
    ["Arrows", "Move by word and by turn; with Shift, select"],
    ...commands.filter((own) => own.help).map((own) => [keyName(own), own.help]),
  ];
  const list = h(
    "dl",
    { class: "keys" },
    rows.flatMap(([key, text]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, text)]),
  );
  return ask({
    title: "Keys",
    body: [list, note("While you type, Alt+K plays or pauses, Alt+L loops and Alt+S slows down.")],
  });
}
