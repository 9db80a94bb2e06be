import { call, get, link, meetingPath, roomPath } from "./api.js";
import { ask, field, note } from "./dialogs.js";
import { button, clock, guarded, h, keep, repeat, sentence, setText } from "./dom.js";
import { dateOf, header, recordingElsewhere, titleOf } from "./frame.js";
import { languagePicker, nameOf } from "./languages.js";
import { searchDialog } from "./search.js";
import { shareDialog } from "./share.js";
import { startInBrowser, startInRoom, startUploads } from "./start.js";
import { termsDialog } from "./terms.js";

const POLL_MS = 2000;
const ROOM_STATES = { recording: "Recording", ready: "Ready", offline: "Microphone offline" };

export async function homeView({ server, signal, show }) {
  const rooms = h("ul", { class: "rooms" });
  const list = h("ul", { class: "meetings" });
  const trouble = h("p", { class: "problem", role: "alert" });
  const empty = note("Nothing here yet.");
  let known = [];

  async function refresh() {
    const [meetings, places] = await Promise.all([
      get("meetings"),
      server.hosting ? get("rooms") : [],
    ]);
    known = places;
    if (meetings[0]?.date) meetings.sort((a, b) => b.created.localeCompare(a.created));
    const rows = keep(list, meetings, rowKey, (meeting) => meetingRow(meeting, server, refresh));
    rows.forEach((row, index) => row.update(meetings[index]));
    keep(rooms, places, JSON.stringify, (room) => roomCard(room, server, refresh));
    empty.hidden = meetings.length > 0;
    setText(trouble, "");
  }

  await refresh();
  document.title = "switchscribe";
  const hosting = server.hosting && [
    starters(server, () => known, refresh, signal),
    section(
      "Rooms",
      button("Add a room", () => roomDialog(server).then(refresh)),
      rooms,
    ),
  ];
  const search = button("Search and replace", () => searchDialog(null));
  show(
    header(h("h1", { class: "brand" }, "switchscribe"), recordingElsewhere(signal)),
    h(
      "main",
      { class: "home" },
      trouble,
      hosting,
      section(server.hosting ? "Meetings" : "Transcripts", search, list, empty),
    ),
  );
  await repeat(POLL_MS, signal, () =>
    refresh().catch((error) => setText(trouble, sentence(error.message))),
  );
}

function section(title, action, ...body) {
  return h("section", {}, h("div", { class: "heading" }, h("h2", {}, title), action), ...body);
}

function starters(server, rooms, refresh, signal) {
  const take = (files) => files.length && startUploads(server, [...files]).then(refresh);
  const chooser = h("input", { type: "file", multiple: true, hidden: true });
  chooser.onchange = guarded(() => take(chooser.files).finally(() => (chooser.value = "")));
  const card = (title, text, onclick, kind) =>
    button([h("strong", {}, title), h("span", {}, text)], onclick, { class: `starter ${kind}` });
  const drop = card(
    "Transcribe a file",
    "Choose audio or video, or drop it here",
    () => chooser.click(),
    "drop",
  );
  const hover = (over) => drop.classList.toggle("over", over);
  addEventListener("dragover", () => hover(true), { signal });
  addEventListener("dragleave", () => hover(false), { signal });
  addEventListener(
    "drop",
    guarded((event) => (hover(false), take(event.dataTransfer.files))),
    { signal },
  );
  const record = card(
    "Start a meeting",
    "With this browser's microphone",
    () => startInBrowser(server, rooms()),
    "primary",
  );
  return h("div", { class: "starters" }, record, drop, chooser);
}

function roomCard(room, server, refresh) {
  const name = h("a", { href: link({ room: room.room }), dir: "auto" }, room.name);
  const main = {
    recording: h("a", { class: "button primary", href: link({ meeting: room.meeting }) }, "Open"),
    ready: button("Start", () => startInRoom(server, room), { class: "primary" }),
  }[room.state];
  const remove = () =>
    ask({
      title: `Delete ${room.name}?`,
      body: note("Its link stops working. Its meetings stay."),
      submit: "Delete",
      danger: true,
      act: () => call("DELETE", roomPath(room.room)),
    }).then(refresh);
  return h(
    "li",
    {},
    h(
      "div",
      { class: "heading" },
      h("h3", {}, name),
      h("span", { class: `pill ${room.state}` }, ROOM_STATES[room.state]),
    ),
    note(room.languages.map(nameOf).join(", ") || "Any language"),
    h(
      "div",
      { class: "actions" },
      main,
      button("Viewer link", () => shareDialog(roomPath(room.room), room.name)),
      button("Languages", () => roomDialog(server, room).then(refresh)),
      button("Terms", () => termsDialog(roomPath(room.room), room.name)),
      room.state === "offline" && button("Delete", remove),
    ),
  );
}

function roomDialog(server, room) {
  const picker = languagePicker(server.known, (room ?? server).languages);
  const name = h("input", { name: "name", required: true, maxlength: 200, dir: "auto" });
  const hint = [
    "A microphone joins it with ",
    h("code", {}, "switchscribe listen --server … --room NAME"),
    ".",
  ];
  return ask({
    title: room?.name ?? "Add a room",
    body: [!room && field("Name", name), picker, !room && note(hint)],
    submit: "Save",
    act: () =>
      room
        ? call("PATCH", roomPath(room.room), { languages: picker.chosen })
        : call("POST", "rooms", { name: name.value, languages: picker.chosen }),
  });
}

function rowKey({ duration, progress, ...steady }) {
  return JSON.stringify(steady);
}

function meetingRow(meeting, server, refresh) {
  const title = titleOf(meeting);
  const facts = h("span", { class: "note" });
  const pill = h("span");
  const remove = () =>
    ask({
      title: `Delete ${title}?`,
      body: note("Its audio, transcripts and corrections are removed for good."),
      submit: "Delete",
      danger: true,
      act: () => call("DELETE", meetingPath(meeting.meeting)),
    }).then(refresh);
  const deletable = server.hosting && meeting.state !== "live";
  const row = h(
    "li",
    {},
    h(
      "a",
      { href: link({ meeting: meeting.meeting }) },
      h("strong", {}, h("bdi", {}, title)),
      facts,
    ),
    pill,
    deletable && button("Delete", remove, { class: "quiet", "aria-label": `Delete ${title}` }),
  );
  row.update = (now) => {
    const languages = now.languages?.map(nameOf).join(", ");
    setText(
      facts,
      [dateOf(now), now.duration && clock(now.duration), languages].filter(Boolean).join(" · "),
    );
    const [kind, label] = stateOf(now);
    pill.className = `pill ${kind}`;
    pill.hidden = !label;
    setText(pill, label);
  };
  return row;
}

function stateOf({ state, checked, progress, upload }) {
  if (state === "live") return ["recording", "Live"];
  if (checked) return ["ready", "Checked"];
  if (state === "refining")
    return ["", `${upload ? "Transcribing" : "Refining"} ${Math.round(100 * progress)}%`];
  return (
    {
      failed: ["warning", "Failed"],
      interrupted: ["warning", "Interrupted"],
      ended: ["", "Not refined yet"],
    }[state] ?? ["", ""]
  );
}
