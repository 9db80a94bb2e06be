import { note, select } from "./dialogs.js";
import { button, h } from "./dom.js";

const names = new Intl.DisplayNames(["en"], { type: "language" });
const RIGHT_TO_LEFT = /^(ar|fa|he|ps|sd|ur|yi)$/;
export const UNSPACED = /^(zh|yue|ja|th|lo|my|km|bo)$/;

export function nameOf(code) {
  try {
    return names.of(code);
  } catch {
    return code;
  }
}

export function written(code) {
  return { lang: code, dir: RIGHT_TO_LEFT.test(code) ? "rtl" : "ltr" };
}

export function choices(codes) {
  return codes.map((code) => [code, nameOf(code)]).sort((a, b) => a[1].localeCompare(b[1]));
}

/** Its `chosen` are the codes. */
export function languagePicker(known, initial) {
  const chips = h("div", { class: "chips" });
  const adder = select({ "aria-label": "Add a language" }, [
    ["", "Add a language…"],
    ...choices(known),
  ]);
  const hint = note();
  const picker = h("fieldset", {}, h("legend", {}, "Languages spoken"), chips, hint);

  function show(codes) {
    picker.chosen = [...new Set(codes)];
    const chip = (code) => {
      const remove = () => show(picker.chosen.filter((own) => own !== code)) || adder.focus();
      return button(`${nameOf(code)} ×`, remove, {
        class: "chip",
        "aria-label": `Remove ${nameOf(code)}`,
      });
    };
    while (adder.previousSibling) adder.previousSibling.remove();
    adder.before(...picker.chosen.map(chip));
    hint.textContent = codes.length ? "" : "With none named, they are found as people speak.";
  }

  // In a closed list, each arrow key is a change. So keys add a language only with Enter or Tab.
  let browsing = false;
  const add = () => {
    if (adder.value) show([...picker.chosen, adder.value]);
    adder.value = "";
  };
  adder.addEventListener("keydown", (event) => {
    browsing = event.key !== "Enter";
    if (!browsing && adder.value) {
      event.preventDefault();
      add();
    }
  });
  adder.addEventListener("keyup", () => (browsing = false));
  adder.addEventListener("change", () => browsing || add());
  adder.addEventListener("blur", add);
  chips.append(adder);
  show(initial);
  return picker;
}
