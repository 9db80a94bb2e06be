import { call, meetingPath, send } from "./api.js";
import { ask, field, note, select, tick } from "./dialogs.js";
import { button, h, notify, sentence } from "./dom.js";
import { choices } from "./languages.js";
import { textOf } from "./turns.js";

const FORMATS = {
  docx: "Word (docx)",
  md: "Markdown",
  html: "Web page (html)",
  csv: "Spreadsheet (csv)",
  txt: "Plain text",
  srt: "Subtitles (srt)",
  vtt: "Subtitles (vtt)",
  json: "JSON, with word times",
  seglst: "SegLST",
  rttm: "RTTM",
  textgrid: "Praat (TextGrid)",
  audacity: "Audacity labels",
  "label-studio": "Label Studio",
};
const MARGIN_S = 0.25; // of the pause on either side, which is erased with the words
const QUOTED_WORDS = 60;

export function detailsDialog(meeting) {
  const title = h("input", { value: meeting.title, maxlength: 200, dir: "auto" });
  const date = h("input", { type: "date", value: meeting.date, required: true });
  const act = () =>
    call("PATCH", meetingPath(meeting.meeting), { title: title.value, date: date.value });
  return ask({
    title: "Title and date",
    body: [field("Title", title), field("Date", date)],
    submit: "Save",
    act,
  });
}

export function exportDialog(record) {
  const translated = record.facts.translations.length > 0;
  return ask({
    title: "Export",
    body: [
      field("Format", select({ name: "format" }, Object.entries(FORMATS))),
      translated && tick("With the translation", { name: "translation", checked: true }),
    ],
    submit: "Download",
    async act({ format, translation }) {
      const query = new URLSearchParams({
        format: format.value,
        translation: translation?.checked ?? true,
      });
      const response = await send("GET", `${meetingPath(record.id)}/transcript?${query}`);
      const download = decodeURIComponent(
        response.headers.get("Content-Disposition").split("''")[1],
      );
      const href = URL.createObjectURL(await response.blob());
      h("a", { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    },
  });
}

export function speakerDialog(record, turn, everywhere) {
  const name = h("input", {
    required: true,
    maxlength: 60,
    dir: "auto",
    autocomplete: "off",
    value: turn.speaker,
  });
  const pick = (speaker) =>
    button(h("bdi", {}, speaker), () => ((name.value = speaker), name.focus()), { class: "chip" });
  const others = h(
    "div",
    { class: "chips" },
    record.speakers.filter((own) => own !== turn.speaker).map(pick),
  );
  const remember =
    everywhere && record.facts.audio && tick("Remember this voice", { name: "remember" });
  const explanation =
    "That stores a voiceprint on the server, and names this person in later meetings. Ask them first.";
  let speaker = turn.speaker;
  queueMicrotask(() => name.select());
  return ask({
    title: everywhere ? `Rename ${turn.speaker} everywhere` : "Who says this turn?",
    body: [field("Name", name), others, remember, remember && note(explanation)],
    submit: "Save",
    async act(fields) {
      if (!everywhere)
        return record.act({ action: "speaker", turn: turn.key, speaker: name.value });
      await record.act({ action: "rename", speaker, name: name.value });
      speaker = name.value.normalize().trim().replace(/\s+/g, " ");
      if (!fields.remember?.checked) return;
      await record.act({ action: "remember", speaker }).catch((error) => {
        throw new Error(`the name is saved, but not the voice. ${sentence(error.message)}`);
      });
      notify(`The voice of ${speaker} is stored.`);
    },
  });
}

export function languageDialog(record, turn, known) {
  const usual = [...new Set([...record.facts.languages, turn.suspected].filter(Boolean))];
  const other = turn.suspected ?? usual.find((code) => code !== turn.language) ?? turn.language;
  const language = select(
    {},
    [...choices(usual), ...choices(known.filter((code) => !usual.includes(code)))],
    other,
  );
  return ask({
    title: "The language of this turn",
    body: [
      field("Language", language),
      record.facts.audio &&
        tick("Decode it again in that language", { name: "decode", checked: true }),
    ],
    submit: "Change",
    act: ({ decode }) =>
      record.act({
        action: "language",
        turn: turn.key,
        language: language.value,
        decode: decode?.checked ?? false,
      }),
  });
}

export async function eraseDialog(record, cursor, player) {
  const [first, last] = cursor.selection;
  const pause = (before, after) =>
    Math.min(before && after ? Math.max(after[0] - before[1], 0) / 2 : Infinity, MARGIN_S);
  const [opening, closing] = [cursor.wordAt(first), cursor.wordAt(last)];
  const seconds = (value) =>
    h("input", {
      type: "number",
      min: 0,
      step: "any",
      required: true,
      value: Math.max(value, 0).toFixed(3),
      oninput: quote,
    });
  const start = seconds(opening[0] - pause(cursor.wordAt(cursor.beside(first, -1)), opening));
  const end = seconds(closing[1] + pause(closing, cursor.wordAt(cursor.beside(last, 1))));
  const stretch = () => [start.valueAsNumber, end.valueAsNumber];
  const quoted = h("blockquote", { dir: "auto" });

  function quote() {
    const [from, to] = stretch();
    const erased = ([a, b]) => 3 * (Math.min(b, to) - Math.max(a, from)) >= b - a;
    const words = record.turns.flatMap((turn) => turn.words.filter(erased));
    const parts =
      words.length > QUOTED_WORDS
        ? [words.slice(0, QUOTED_WORDS / 2), words.slice(-QUOTED_WORDS / 2)]
        : [words];
    quoted.textContent = parts.map(textOf).join(" … ") || "(no words)";
  }

  quote();
  const { audio, date, upload } = record.facts;
  const file = date ? "the stored recording" : `the recording ${audio} itself`;
  const again = !date || upload ? " Its sound is encoded again, and any picture stays." : "";
  const effect = audio
    ? `It is silenced in ${file}, and removed from every stored text.${again}`
    : "It is removed from every stored text. The recording is not here, so no audio is changed.";
  const done = await ask({
    title: "Erase this for good?",
    body: [
      quoted,
      h(
        "div",
        { class: "pair" },
        field("From, in seconds", start),
        field("To", end),
        audio && button("Listen", () => player.loop(stretch())),
      ),
      note(effect),
      note("This cannot be undone. Copies and downloads made earlier are not reached."),
    ],
    submit: "Erase",
    danger: true,
    act() {
      player.pause();
      return record.act({ action: "erase", start: stretch()[0], end: stretch()[1] });
    },
  });
  player.loop();
  player.pause();
  if (done && audio) player.load();
}
