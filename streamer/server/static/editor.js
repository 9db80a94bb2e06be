import { isViewer, meetingPath, route } from "./api.js";
import { commandOf, commandsFor, keyName } from "./commands.js";
import { Cursor } from "./cursor.js";
import { note, tick } from "./dialogs.js";
import { button, clock, guarded, h, repeat, setText } from "./dom.js";
import { dateOf, header, recordingElsewhere, titleOf } from "./frame.js";
import { nameOf } from "./languages.js";
import { Player } from "./player.js";
import { pointAt } from "./pointer.js";
import { detailsDialog, exportDialog } from "./record-dialogs.js";
import { Record } from "./record.js";
import { Seats } from "./seats.js";
import { shareDialog } from "./share.js";
import { TurnList } from "./turns.js";
import { typeIn } from "./typing.js";

const POLL_MS = 2000;
const LEFT_S = 2;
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
  const seats = new Seats();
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
    if (drawn !== revision && !tools.field) {
      const redraw = () => list.show(record.turns, translations, gaps);
      if (tools) tools.cursor.through(redraw);
      else redraw();
      drawn = revision;
      seats.show(record.turns, false);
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
    header(
      h("div", { class: "titles" }, title, facts),
      seats.element,
      recordingElsewhere(signal),
      controls,
    ),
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
  const tools = { cursor, field: undefined };
  let queue = Promise.resolve();
  let early; // what is typed while a field waits to open
  let lit;

  const player = new Player(record.id, signal, (time) => {
    const place = time === undefined ? undefined : cursor.placeAt(time);
    const span = place && cursor.spanAt(place);
    if (span === lit) return;
    // So that no key acts on a turn that the sound has long left.
    const left = span && place.turn !== cursor.at.turn && Math.abs(time - cursor.word[1]) > LEFT_S;
    if (left && !tools.field && !cursor.selecting && !player.looping) {
      cursor.move(place, { focus: false });
      tools.update();
    }
    // It follows the sound only while the reader has not gone elsewhere.
    const box = lit?.getBoundingClientRect();
    const watched = !box || (box.bottom > 0 && box.top < innerHeight);
    lit?.classList.remove("sounding");
    (lit = span)?.classList.add("sounding");
    if (watched && !tools.field) span?.scrollIntoView({ block: "nearest" });
  });
  if (record.facts.audio) player.load();

  function type() {
    if (!player.looping) player.pause();
    tools.field = typeIn(record, cursor, early, signal, () => {
      tools.field = undefined;
      draw();
    });
  }

  tools.jump = (time, centred = true) => {
    cursor.move(cursor.placeAt(time));
    if (centred) cursor.node?.scrollIntoView({ block: "center" });
  };
  const commands = commandsFor({ record, cursor, player, server, type, jump: tools.jump });

  /** A command must see the outcome of those before it, and of what has been typed. */
  function inTurn(action) {
    return new Promise((resolve) => {
      queue = queue.then(async () => {
        await tools.field?.save();
        await record.settled;
        // The next one does not wait for a dialog that this one opens.
        resolve(tools.field ? tools.field.focus() : guarded(action)());
        early = undefined;
      });
    });
  }

  async function run(command, event) {
    const action = () => (command.always || (command.when?.() ?? true)) && command.run(event);
    if (command.run === type) early = "";
    await (command.typing ? action() : inTurn(action));
    tools.update();
  }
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
    onchange: ({ target: { checked } }) =>
      inTurn(() => record.act({ action: "check", checked, revision: record.facts.revision })),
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
    if (early !== undefined && event.key.length === 1 && !event.ctrlKey && !event.metaKey) {
      early += event.key;
      return event.preventDefault();
    }
    const command = commandOf(commands, event);
    if (!command) return;
    event.preventDefault();
    return run(command, event);
  };
  addEventListener("keydown", guarded(onKey), { signal });

  const byKey = (key) => commands.find((own) => own.key === key);
  pointAt(list, cursor, signal, {
    moved: tools.update,
    clicked: (target) =>
      target.matches(".speaker") ? run(byKey("r")) : player.play(cursor.word[0]),
    twice: () => run(byKey("Enter")),
  });
  return tools;
}
