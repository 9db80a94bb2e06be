// The three ways to begin: with this browser's microphone, with a room's, or with files.

import { call, link, roomPath, upload } from "./api.js";
import { capture } from "./capture.js";
import { ask, field, note, select, tick } from "./dialogs.js";
import { h, sentence, stored, warnBeforeLeaving } from "./dom.js";
import { choices, languagePicker } from "./languages.js";
import { Microphone, levelMeter } from "./microphone.js";
import { termsPicker } from "./terms.js";

const last = stored("choices", {}, true);

function wishes(server, languages, titled = true) {
  const title = h("input", { maxlength: 200, dir: "auto", autocomplete: "off" });
  const part = h("div");
  let picker = languagePicker(server.known, languages);
  const targets = choices([...new Set([server.translate, ...server.targets].filter(Boolean))]);
  const translate = select({}, [["", "No translation"], ...targets], server.translate ?? "");
  const terms = termsPicker();
  const verbatim = tick("Keep fillers and repeats", { checked: server.verbatim });
  const more = h("details", {}, h("summary", {}, "Terms and fillers"), terms, verbatim);
  part.append(picker);
  return {
    body: [titled && field("Title", title), part, field("Translate into", translate), more],
    setLanguages: (codes) => part.replaceChildren((picker = languagePicker(server.known, codes))),
    read: async () => ({
      title: title.value,
      languages: picker.chosen,
      translate: translate.value,
      terms: await terms.chosen(),
      verbatim: verbatim.control.checked,
    }),
  };
}

export async function startInBrowser(server, rooms) {
  if (capture.active) throw new Error("this browser is recording already");
  if (!navigator.mediaDevices)
    throw new Error("a browser gives its microphone only to https, or to localhost");
  const asked = wishes(server, last.value.languages ?? server.languages);
  const inputs = h("select");
  const trouble = h("p", { class: "problem", role: "alert" });
  const free = rooms.filter((room) => room.state !== "recording");
  const room = select({}, [["", "None"], ...free.map((own) => [own.name, own.name])]);
  room.onchange = () => room.value && asked.setLanguages(free[room.selectedIndex - 1].languages);

  // It is open while the dialog is, for its level and the inputs' names. Nothing is sent yet.
  const microphone = new Microphone();
  let opening;
  const open = (device) => {
    opening = microphone.open(device).then(async () => {
      const devices = (await navigator.mediaDevices.enumerateDevices()).filter(
        (own) => own.kind === "audioinput",
      );
      inputs.replaceChildren(
        ...devices.map((own) => new Option(own.label || "Microphone", own.deviceId)),
      );
      inputs.value = microphone.device;
      trouble.textContent = "";
    });
    opening.catch((error) => (trouble.textContent = sentence(error.message)));
    return opening;
  };
  inputs.onchange = () => open(inputs.value);
  open(last.value.device).catch(() => last.value.device && inputs.isConnected && open());

  const meeting = await ask({
    title: "Start a meeting",
    body: [
      ...asked.body,
      field("Microphone", inputs),
      levelMeter(() => microphone),
      trouble,
      free.length > 0 && field("Room", room, "Everyone with the room's link sees the captions."),
    ],
    submit: "Start recording",
    async act() {
      await opening.catch(() => open());
      const wished = await asked.read();
      last.value = { languages: wished.languages, device: microphone.device };
      return capture.start(microphone, { ...wished, room: room.value || null });
    },
  });
  if (meeting) location.hash = link({ meeting });
  else microphone.close();
}

export async function startInRoom(server, room) {
  const asked = wishes(server, room.languages);
  const act = async () => call("POST", `${roomPath(room.room)}/start`, await asked.read());
  const started = await ask({
    title: `Start in ${room.name}`,
    body: asked.body,
    submit: "Start recording",
    act,
  });
  if (started) location.hash = link({ meeting: started.meeting });
}

export async function startUploads(server, files) {
  const single = files.length === 1;
  const asked = wishes(server, last.value.languages ?? server.languages, single);
  const progress = h("progress", { hidden: true, "aria-label": "Uploaded so far" });
  const names = note();
  const list = () => (names.textContent = files.map((file) => file.name).join(", "));
  list();
  const job = await ask({
    title: single ? "Transcribe a file" : `Transcribe ${files.length} files`,
    body: [names, ...asked.body, progress],
    submit: "Transcribe",
    async act() {
      const { terms, ...others } = await asked.read();
      const query = { ...others, terms: terms.join("\n") };
      const refused = [];
      let latest;
      const sending = new AbortController();
      warnBeforeLeaving(sending.signal);
      progress.hidden = false;
      for (const file of [...files]) {
        try {
          latest = await upload(file, query, (share) => (progress.value = share));
          files.splice(files.indexOf(file), 1);
        } catch (error) {
          refused.push(error.message);
        }
      }
      sending.abort();
      progress.hidden = true;
      list();
      if (refused.length) throw new Error([...new Set(refused)].join("; "));
      return latest;
    },
  });
  if (job && single) location.hash = link({ meeting: job.meeting });
}
