// Picks the view from the address. Tokens stay in its fragment, which is sent to no one.

import { get, hostToken, isViewer, link, meetingPath, roomPath, route } from "./api.js";
import { field, note } from "./dialogs.js";
import { button, h, repeat, sentence } from "./dom.js";
import { editorView } from "./editor.js";
import { message, titleOf } from "./frame.js";
import { homeView } from "./home.js";
import { liveView } from "./live.js";

const POLL_MS = 1500;
let leaving = new AbortController();

async function navigate() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const asked = route();
  if (asked.has("token")) {
    hostToken.value = asked.get("token");
    asked.delete("token");
    history.replaceState(null, "", link(asked));
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const show = (...parts) =>
    signal.aborted || document.getElementById("view").replaceChildren(...parts.flat());
  const fail = (error) => {
    if (signal.aborted) return;
    show(failure(error));
    leaving.abort();
    if (error.code === "try_later")
      setTimeout(() => leaving.signal === signal && navigate(), POLL_MS);
  };
  try {
    const server = isViewer() ? {} : await get("server");
    const context = { server, signal, show, fail, reopen: navigate };
    scrollTo(0, 0);
    if (asked.has("room")) await roomView(asked.get("room"), context);
    else if (asked.has("meeting")) await meetingView(asked.get("meeting"), context);
    else await homeView(context);
  } catch (error) {
    fail(error);
  }
}

async function meetingView(id, context) {
  const meeting = await get(meetingPath(id));
  const running = meeting.state === "live" || meeting.state === "interrupted";
  if (running && (isViewer() || context.server.hosting)) return liveView(meeting, context);
  if (!meeting.upload || meeting.state === "refined") return editorView(id, context);
  if (meeting.failure)
    return editorView(id, context).catch(() => context.fail(new Error(meeting.failure)));
  const progress = h("progress", { "aria-label": "Transcribed so far" });
  context.show(
    message(titleOf(meeting), note("It is being transcribed. You can leave this page."), progress),
  );
  await repeat(POLL_MS / 2, context.signal, async () => {
    const now = await get(meetingPath(id)).catch(() => meeting);
    if (now.progress) progress.value = now.progress;
    if (!context.signal.aborted && (now.state === "refined" || now.failure)) context.reopen();
  });
}

/** Shows each meeting of the room in its turn, so that a screen can be left on it. */
async function roomView(id, context) {
  let shown;
  let inner = new AbortController();
  await repeat(POLL_MS, context.signal, async () => {
    try {
      const room = await get(roomPath(id));
      if (room.meeting === shown || context.signal.aborted) return;
      const meeting = room.meeting && (await get(meetingPath(room.meeting)));
      inner.abort();
      inner = new AbortController();
      const signal = AbortSignal.any([context.signal, inner.signal]);
      // Whether the link still holds is the room's to say, and not that of one of its meetings.
      if (meeting) liveView(meeting, { ...context, signal, room, fail: () => {} });
      else
        context.show(
          message(
            room.name,
            note("Nothing is being recorded. Captions appear here when a meeting starts."),
          ),
        );
      shown = room.meeting;
    } catch (error) {
      if (error.lasting || shown === undefined) throw error;
    }
  });
}

function failure(error) {
  if (error.lasting && isViewer()) {
    return message("This link no longer works", note("Ask the meeting's host for a new one."));
  }
  if (error.code !== "forbidden") {
    return message(
      "This cannot be shown",
      note(sentence(error.message)),
      button("Try again", navigate),
    );
  }
  const input = h("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    pattern: "\\s*[!-~]+\\s*",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    hostToken.value = input.value.trim().replace(/.*token=|&.*/g, "");
    navigate();
  };
  const hint = hostToken.value
    ? sentence(error.message)
    : "The server printed it at its start, in the link to this page.";
  return message(
    "Sign in as the host",
    h(
      "form",
      { onsubmit },
      field("Token", input, hint),
      h("button", { class: "primary" }, "Sign in"),
    ),
  );
}

addEventListener("hashchange", navigate);
// A file that misses its target must not take the page's place, and end its recording.
for (const kind of ["dragover", "drop"]) {
  addEventListener(
    kind,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
navigate();
