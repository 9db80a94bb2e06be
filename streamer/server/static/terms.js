// The words that the recogniser is to expect.

import { call, get, send } from "./api.js";
import { ask, field } from "./dialogs.js";
import { button, h, sentence } from "./dom.js";

/** Its `chosen` resolves with the terms, once any file is read. */
export function termsPicker(initial = []) {
  const area = h("textarea", { rows: 5, dir: "auto", spellcheck: "false" }, initial.join("\n"));
  const status = h("p", { class: "note", role: "status" });
  const chooser = h("input", { type: "file", hidden: true, accept: ".pdf,.txt,.md,.csv,text/*" });
  const typed = () =>
    area.value
      .split(area.value.trim().includes("\n") ? "\n" : /, |[;；，、]/)
      .map((own) => own.trim());
  const chosen = () => [...new Set(typed().filter(Boolean))];
  let reading;

  async function read(file) {
    status.textContent = `Reading ${file.name}…`;
    try {
      const path = `terms?${new URLSearchParams({ name: file.name })}`;
      const { terms } = await (await send("POST", path, undefined, { body: file })).json();
      area.value = [...new Set([...chosen(), ...terms])].join("\n");
      status.textContent = `${terms.length} from ${file.name}. Remove any that nobody will say.`;
    } catch (error) {
      status.textContent = sentence(error.message);
    }
    chooser.value = "";
  }

  chooser.onchange = () => chooser.files.length && (reading = read(chooser.files[0]));
  const picker = h(
    "div",
    { class: "terms" },
    field(
      "Terms",
      area,
      "Names and technical words, one to a line, as they are to be written. A room keeps them for its later meetings.",
    ),
    button("Add from a paper or a list…", () => chooser.click()),
    chooser,
    status,
  );
  return Object.assign(picker, { chosen: async () => (await reading, chosen()) });
}

/** Of a meeting or a room. Another host's changes meanwhile are kept. */
export async function termsDialog(path, title) {
  const stored = async () => (await get(`${path}/terms`)).terms;
  const shown = await stored();
  const picker = termsPicker(shown);
  async function act() {
    const [chosen, now] = [await picker.chosen(), await stored()];
    const kept = chosen.filter((own) => now.includes(own) || !shown.includes(own));
    return call("PATCH", path, { terms: [...kept, ...now.filter((own) => !shown.includes(own))] });
  }
  return ask({ title, body: picker, submit: "Save", act });
}
