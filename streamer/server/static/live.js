import { call, isViewer, meetingPath, roomPath } from "./api.js";
import { Captions } from "./captions.js";
import { capture, stayAwake } from "./capture.js";
import { ask, note } from "./dialogs.js";
import { button, clock, h, setText, stored } from "./dom.js";
import { follow } from "./feed.js";
import { dateOf, header, recordingElsewhere, titleOf } from "./frame.js";
import { languagePicker, nameOf } from "./languages.js";
import { levelMeter } from "./microphone.js";
import { detailsDialog } from "./record-dialogs.js";
import { Seats } from "./seats.js";
import { shareDialog } from "./share.js";
import { termsDialog } from "./terms.js";
import { TurnList } from "./turns.js";

const LATE_S = 5;
const NEAR_END_PX = 40;

export function liveView(meeting, { server, signal, show, fail, reopen, room }) {
  const id = meeting.meeting;
  const captions = new Captions();
  const list = new TurnList();
  const seats = new Seats();
  const title = h("h1", { dir: "auto" });
  const facts = h("p", { class: "note" });
  const pill = h("span", { role: "status" });
  const timing = h("span", { class: "timing" });
  const waiting = note("Captions appear here when someone speaks.");
  const spoken = h("div", { class: "unseen", "aria-live": "polite" });
  const record = button("Open the record", reopen, { class: "primary", hidden: true });
  let status = { ...meeting, state: "connecting" };
  let due = false;

  const hosting = !isViewer() && !room && hostControls(server, meeting, () => status);
  const large = largeCaptions(signal);
  const main = h("main", { class: "reading live" }, waiting, list.element, spoken);
  const scrolling = following(main, signal);
  const controls = h(
    "div",
    { class: "actions" },
    list.chooser,
    large,
    hosting && hosting.parts,
    record,
  );
  const state = h("div", { class: "state" }, pill, timing, recordingElsewhere(signal, id));
  show(
    header(h("div", { class: "titles" }, title, facts), seats.element, state, controls),
    main,
    scrolling.button,
  );
  stayAwake(signal);

  function draw() {
    due = false;
    list.show(captions.turns, captions.translations, captions.gaps);
    seats.show(list.turns, true);
    waiting.hidden = list.turns.length > 0 || status.state === "ended";
    scrolling.follow();
  }

  function describe() {
    const unsent = status.state === "connecting" && capture.active && capture.meeting === id;
    const [kind, label] = unsent ? ["recording", "Recording here, not yet sent"] : stateOf(status);
    const name = status.title || room?.name || titleOf(meeting);
    const running = ["recording", "paused"].includes(status.state);
    const lag = `${status.lag?.toFixed(1)} s behind${status.backlog > 1 ? `, filling in ${clock(status.backlog)}` : ""}`;
    setText(title, name);
    setText(
      facts,
      [dateOf({ ...meeting, ...status }), status.languages.map(nameOf).join(", ")]
        .filter(Boolean)
        .join(" · "),
    );
    setText(pill, label);
    setText(
      timing,
      [clock(status.duration), label === "Recording" && lag].filter(Boolean).join(" · "),
    );
    pill.className = `pill ${kind}`;
    timing.classList.toggle("late", running && status.lag > LATE_S);
    document.title = `${label} · ${name}`;
    if (status.translate) list.chooser.hidden = false;
    record.hidden = status.state !== "ended" || Boolean(room);
    if (hosting) hosting.update(running);
  }

  describe();
  follow(id, signal, (event) => {
    if (event.type === "status") status = event;
    else if (event.type === "offline") status = { ...status, state: "connecting" };
    else if (event.type === "done")
      status = { ...status, state: "ended", duration: event.duration };
    if (["status", "offline", "done"].includes(event.type)) describe();
    if (event.type === "status") return;
    if (event.type === "final" && status.state === "recording") announce(spoken, event.segment);
    captions.take(event);
    if (!due) requestAnimationFrame(draw);
    due = true;
  }).catch(fail);
}

function stateOf({ state, microphone }) {
  if (state === "recording")
    return microphone ? ["recording", "Recording"] : ["warning", "Microphone offline"];
  return {
    paused: ["warning", "Paused"],
    stopped: ["", "Ending"],
    ended: ["", "Ended"],
    connecting: ["warning", "Connecting"],
  }[state];
}

/** A screen reader gets each final word once, which the turns that are drawn again would not give. */
function announce(region, { text, language }) {
  region.append(h("span", { lang: language }, `${text} `));
  if (region.children.length > 20) region.firstChild.remove();
}

function hostControls(server, meeting, status) {
  const path = meetingPath(meeting.meeting);
  const ours = () => capture.meeting === meeting.meeting;
  const change = (fields) => call("PATCH", path, fields);
  const pause = button("Pause", () =>
    change({ state: status().state === "paused" ? "recording" : "paused" }),
  );
  const resume = button("Use this microphone again", () => capture.resume(), { class: "primary" });

  function languages() {
    const picker = languagePicker(server.known, status().languages);
    return ask({
      title: "Languages from now on",
      body: picker,
      submit: "Save",
      act: () => change({ languages: picker.chosen }),
    });
  }

  const stop = () =>
    ask({
      title: "End this meeting?",
      body: note(
        status().microphone || ours()
          ? "Recording stops for everyone."
          : "The microphone is offline. If it is still capturing, what it holds becomes a meeting of its own when it returns.",
      ),
      submit: "End meeting",
      danger: true,
      act: () => (ours() && capture.active ? capture.stop() : change({ state: "stopped" })),
    });
  const share = () =>
    shareDialog(meeting.room ? roomPath(meeting.room) : path, titleOf({ ...meeting, ...status() }));
  const terms = button("Terms", () => termsDialog(path, "Terms from now on"));
  const whileRunning = [pause, button("Languages", languages), terms];
  const end = button("End", stop, { class: "danger" });
  const details = button("Title", () => detailsDialog({ ...meeting, ...status() }));
  const meter = levelMeter(() => (ours() && capture.microphone ? capture.microphone : undefined));
  return {
    parts: h(
      "div",
      { class: "actions hosting" },
      meter,
      resume,
      details,
      button("Share", share),
      whileRunning,
      end,
    ),
    update(running) {
      for (const control of whileRunning) control.hidden = !running;
      end.hidden = !running && !(ours() && capture.active);
      resume.hidden = !running || !ours() || capture.active;
      setText(pause, status().state === "paused" ? "Resume" : "Pause");
    },
  };
}

function largeCaptions(signal) {
  const choice = stored("large", false);
  const control = button("Large", () => set(!choice.value), { "aria-label": "Large captions" });
  const set = (large) => {
    document.body.classList.toggle("large", (choice.value = large));
    control.ariaPressed = String(large);
  };
  addEventListener(
    "keydown",
    ({ key, target }) => key === "Escape" && !target.closest("dialog") && set(false),
    { signal },
  );
  signal.addEventListener("abort", () => document.body.classList.remove("large"));
  set(choice.value);
  return control;
}

/** Keeps the newest words in view, unless the reader has scrolled up. */
function following(content, signal) {
  const page = document.documentElement;
  const back = button("↓ Back to live", () => set(true), { class: "back primary", hidden: true });
  let top = 0;
  const follow = () => {
    if (!back.hidden) return;
    scrollTo(0, page.scrollHeight);
    top = scrollY;
  };
  const set = (follows) => {
    back.hidden = follows;
    follow();
  };
  const onScroll = () => {
    const atEnd = page.scrollHeight - scrollY - innerHeight < NEAR_END_PX;
    if (atEnd && scrollY > top) set(true);
    else if (!atEnd && scrollY < top) set(false);
    top = scrollY;
  };
  const sizes = new ResizeObserver(follow);
  sizes.observe(content);
  signal.addEventListener("abort", () => sizes.disconnect());
  addEventListener("scroll", onScroll, { signal, passive: true });
  addEventListener("resize", follow, { signal });
  // A slow scroll that has only just begun must not be pulled back by the next word.
  addEventListener("wheel", ({ deltaY }) => deltaY < 0 && scrollY > 0 && set(false), {
    signal,
    passive: true,
  });
  return { button: back, follow: () => (onScroll(), follow()) };
}
