// What every view has around it.

import { isViewer, link } from "./api.js";
import { capture } from "./capture.js";
import { button, h } from "./dom.js";

export function header(...parts) {
  const logo = h("img", { src: "page/icon.svg", alt: "" });
  const home = isViewer() ? logo : h("a", { href: "#", "aria-label": "All meetings" }, logo);
  return h("header", { class: "bar" }, home, ...parts);
}

/** For views other than that of the meeting which this browser is recording. */
export function recordingElsewhere(signal, shown) {
  const pill = h("a", { class: "pill recording" }, "This browser is recording");
  const update = () => {
    pill.hidden = !capture.active || capture.meeting === shown;
    pill.href = link({ meeting: capture.meeting });
  };
  capture.addEventListener("change", update, { signal });
  update();
  return pill;
}

export function message(title, ...body) {
  document.title = title;
  // With the server away, this may be the only place to see that, and to stop it.
  const stop = button("Stop recording", () => (capture.stop(), banner.remove()), {
    class: "danger",
  });
  const pill = h("span", { class: "pill recording" }, "This browser is recording");
  const banner = capture.active && h("div", { class: "actions" }, pill, stop);
  const heading = h("h1", { dir: "auto" }, title);
  return [
    header(h("span", { class: "brand" }, "switchscribe"), banner),
    h("main", { class: "message" }, heading, ...body),
  ];
}

export function titleOf(meeting) {
  return meeting.title || meeting.upload || "Untitled meeting";
}

export function dateOf(meeting) {
  const began = new Date(meeting.created);
  const day = meeting.date ? new Date(`${meeting.date}T12:00`) : began;
  const timed = meeting.date && !meeting.upload && Math.abs(day - began) < 864e5;
  const format = { dateStyle: "medium", timeStyle: timed ? "short" : undefined };
  return (timed ? began : day).toLocaleString(undefined, format);
}
