import { isViewer, meetingPath, route } from "./api.js";
import { commandOf, commandsFor, keyName } from "./commands.js";
import { Cursor } from "./cursor.js";
import { note, tick } from "./dialogs.js";
import { button, clock, guarded, h, repeat, setText } from "./dom.js";
import { dateOf, header, recordingElsewhere, titleOf } from "./frame.js";
import { nameOf } from "./languages.js";
import { Player } from "./player.js";
import { detailsDialog, exportDialog } from "./record-dialogs.js";
import { Record } from "./record.js";
import { shareDialog } from "./share.js";
import { TurnList } from "./turns.js";
import { typeIn } from "./typing.js";

const POLL_MS = 2000;
const STATES = {
  refining: "A better transcript is being made. Your corrections carry over to it.",
  ended: "This is the live transcript. Your corrections carry over to the refined one.",
  failed: "This is the live transcript, which could not be refined.",
  live: "This meeting has not ended, so it cannot be corrected yet.",
  interrupted:
    "This meeting was interrupted. It can be corrected after: switchscribe meetings refine",
};

export async function editorView(id, { server, signal, show, fail }) {
  const record = new Record(id);
  await record.refresh();
  if (signal.aborted) return;
  const list = new TurnList();
  const title = h("h1", { dir: "auto" });
  const facts = h("p", { class: "note" });
  const remarks = h("p", { class: "remarks", role: "status" });
  const silent = note("No speech was found.");
  const tools = !isViewer() && editing(record, list, server, signal, () => draw());
  let drawn;
  let reachable = true;

  function draw() {
    const { revision, translations, gaps, duration, languages, state, audio, checked, left_alone } =
      record.facts;
    if (drawn !== revision && !tools.typing) {
      const redraw = () => list.show(record.turns, translations, gaps);
      if (tools) tools.cursor.through(redraw);
      else redraw();
      drawn = revision;
    }
    setText(title, (document.title = titleOf(record.facts)));
    setText(
      facts,
      [dateOf(record.facts), clock(duration), languages.map(nameOf).join(", ")]
        .filter(Boolean)
        .join(" · "),
    );
    const said = [
      !reachable && "The server cannot be reached.",
      tools && !checked && STATES[state],
      tools && !audio && "Its audio is not there, so it cannot be played.",
      tools &&
        left_alone.length &&
        `Changed by another program, and so left without your corrections and erasures: ${left_alone.join(", ")}.`,
    ];
    setText(remarks, said.filter(Boolean).join(" "));
    silent.hidden = record.turns.length > 0;
    if (tools) tools.update();
  }

  const hosting = server.hosting && [
    button("Title", () => detailsDialog(record.facts).then(() => record.refresh())),
    button("Share", () => shareDialog(meetingPath(id), titleOf(record.facts))),
  ];
  const controls = h(
    "div",
    { class: "actions" },
    list.chooser,
    tools && tools.top,
    hosting,
    button("Export", () => exportDialog(record)),
  );
  record.addEventListener("change", draw);
  draw();
  show(
    header(h("div", { class: "titles" }, title, facts), recordingElsewhere(signal), controls),
    h("main", { class: tools ? "reading editable" : "reading" }, remarks, silent, list.element),
    tools ? tools.bar : [],
  );
  if (tools) tools.jump(Number(route().get("at")), route().has("at"));
  await repeat(POLL_MS, signal, async () => {
    const error = await record.refresh().catch((own) => own);
    reachable = !error;
    if (error?.lasting) fail(error);
    else draw();
  });
}

function editing(record, list, server, signal, draw) {
  const cursor = new Cursor(list);
  const tools = { cursor, typing: false };
  let lit;

  const player = new Player(record.id, signal, (time) => {
    const span = time === undefined ? undefined : cursor.spanAt(cursor.placeAt(time));
    if (span === lit) return;
    // It follows the sound only while the reader has not gone elsewhere.
    const box = lit?.getBoundingClientRect();
    const watched = !box || (box.bottom > 0 && box.top < innerHeight);
    lit?.classList.remove("sounding");
    (lit = span)?.classList.add("sounding");
    if (watched && !tools.typing) span?.scrollIntoView({ block: "nearest" });
  });
  if (record.facts.audio) player.load();

  async function type() {
    if (tools.typing) return document.querySelector(".typing textarea").focus();
    if (!player.looping) player.pause();
    tools.typing = true;
    await typeIn(record, cursor);
    tools.typing = false;
    draw();
  }

  tools.jump = (time, centred = true) => {
    cursor.move(cursor.placeAt(time));
    if (centred) cursor.node?.scrollIntoView({ block: "center" });
  };
  const commands = commandsFor({ record, cursor, player, server, type, jump: tools.jump });
  const run = guarded(async (command, event) => {
    const done = (command.always || (command.when?.() ?? true)) && command.run(event);
    tools.update();
    await done;
    tools.update();
  });
  const buttons = new Map(
    commands
      .filter((own) => own.label)
      .map((command) => {
        const attributes = {
          title: `${command.help} (${keyName(command)})`,
          class: command.main && "primary main",
        };
        // A press leaves the focus in the text, where the keys work.
        return [
          command,
          button("", (event) => run(command, event), {
            ...attributes,
            onmousedown: (event) => event.preventDefault(),
          }),
        ];
      }),
  );
  const group = (name) =>
    [...buttons].filter(([command]) => command.group === name).map(([, element]) => element);

  const checked = tick("Checked", {
    onchange: ({ target }) =>
      record.act({ action: "check", checked: target.checked, revision: record.facts.revision }),
  });
  checked.title = "Mark it as checked. No later transcription replaces it then.";
  tools.top = [checked, ...group("top")];
  const groups = ["listen", "correct", "history"].map((name) =>
    h("div", { class: "actions" }, group(name)),
  );
  tools.bar = h(
    "section",
    { class: "toolbar", "aria-label": "Playing and correcting" },
    player.element,
    h("div", { class: "groups" }, groups),
  );
  player.onchange = tools.update = () => {
    for (const [command, element] of buttons) {
      setText(element, command.label());
      element.disabled = !(command.when?.() ?? true);
      if (command.pressed) element.ariaPressed = String(command.pressed());
    }
    checked.control.checked = record.facts.checked;
    player.element.hidden = !record.facts.audio;
  };

  const onKey = (event) => {
    const command = commandOf(commands, event);
    if (!command) return;
    event.preventDefault();
    run(command, event);
  };
  addEventListener("keydown", onKey, { signal });

  const byKey = (key) => commands.find((own) => own.key === key);
  list.element.addEventListener("click", (event) => {
    const { target, shiftKey, detail } = event;
    const marked = getSelection();
    const place = cursor.placeOf(target);
    if (target.closest(".typing")) return;
    if (detail === 1 && !marked.isCollapsed && !shiftKey) {
      const [first, last] = [marked.anchorNode, marked.focusNode].map((node) =>
        cursor.placeOf(wordBeside(node)),
      );
      cursor.move(first, { focus: false });
      cursor.move(last, { extend: true, focus: false });
    } else if (
      place &&
      (target.matches(".speaker, .facts, .translation") || cursor.spanAt(place) === target)
    ) {
      cursor.move(place, { extend: shiftKey, focus: !tools.typing });
      marked.removeAllRanges();
      if (detail === 2) run(byKey("Enter"), event);
      else if (target.matches(".speaker")) run(byKey("r"), event);
      else if (!shiftKey && !target.matches(".translation")) player.play(cursor.word[0]);
    }
    tools.update();
  });
  return tools;
}

/** A selection can end in a word, or in the space before one. */
function wordBeside(node) {
  if (node.nodeType !== Node.TEXT_NODE) return node;
  return node.parentElement.matches("span")
    ? node.parentElement
    : (node.nextElementSibling ?? node.parentElement);
}
