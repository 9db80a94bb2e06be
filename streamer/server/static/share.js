import { call } from "./api.js";
import { ask, field, note } from "./dialogs.js";
import { button, h, notify } from "./dom.js";

const QUIET_ZONE = 4;

export async function shareDialog(path, title) {
  const request = `${path}/link?${new URLSearchParams({ page: location.origin + location.pathname })}`;
  const canvas = h("canvas", { class: "qr", role: "img", "aria-label": "The link as a QR code" });
  const address = h("input", { readonly: true, onfocus: () => address.select() });
  const local = h(
    "p",
    { class: "problem" },
    "It works only on this machine. For phones, start the server with --host 0.0.0.0.",
  );
  const status = h("p", { class: "note", role: "status" });

  function draw({ url, qr, local: unreachable }) {
    address.value = url;
    local.hidden = !unreachable;
    canvas.width = canvas.height = qr.length + 2 * QUIET_ZONE;
    const pen = canvas.getContext("2d");
    pen.fillStyle = "#fff";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.fillStyle = "#000";
    qr.forEach((row, y) =>
      [...row].forEach((dark, x) => +dark && pen.fillRect(x + QUIET_ZONE, y + QUIET_ZONE, 1, 1)),
    );
  }

  async function copy() {
    await navigator.clipboard.writeText(address.value);
    status.textContent = "Copied.";
  }

  const revoke = () =>
    ask({
      title: "Revoke this link?",
      body: note("Everyone who has it loses access at once, and a new one takes its place."),
      submit: "Revoke",
      danger: true,
      act: async () => draw(await call("POST", request)),
    }).then((done) => done && notify("The old link no longer works."));

  draw(await call("GET", request));
  const reach = path.startsWith("rooms")
    ? "each meeting in this room as it happens"
    : "this meeting, also after it has ended";
  const actions = h(
    "div",
    { class: "actions" },
    button("Copy", copy),
    button("Print", () => print()),
    button("Revoke…", revoke),
  );
  await ask({
    title,
    body: [
      canvas,
      field("Viewer link", address, `It shows ${reach}, and can change nothing.`),
      local,
      actions,
      status,
    ],
  });
}
