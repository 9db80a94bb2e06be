const byId = (id) => document.getElementById(id);
const { systems, recordings } = JSON.parse(byId("data").textContent);

const COLOURS = ["#2f6fc4", "#b8590a", "#1d7f5c", "#a23d93", "#6e6a12", "#0e7a8c", "#7a4fc9"];
const NO_WORDS = "#6b7280";
const CLOSEST = 80; // pixels a second
const FIRST_VIEW_S = 240;
const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

const audio = new Audio();
let recording, colourOf, stopAt;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function placed(element, start, end = start) {
  element.style.left = `${(100 * start) / recording.duration}%`;
  if (end > start) element.style.width = `${(100 * (end - start)) / recording.duration}%`;
  return element;
}

const errorsIn = (steps) => steps.filter(Array.isArray).length;
const tokensIn = (steps) => steps.filter((step) => step[0] !== "").length;

function nameOf(tag, [first, ...others], ...more) {
  const rest = [...others, ...more].filter(Boolean).join(" · ");
  return make(tag, { title: `${first} ${rest}` }, first, " ", make("small", {}, rest));
}

// The reference's languages take the first colours, so they are the same in every recording.
function colours() {
  const spoken = recordings.flatMap((own) => own.reference.map((said) => said[2]));
  const order = [...new Set(spoken)].sort((a, b) => (b === "en") - (a === "en"));
  return (language) => {
    if (!language) return NO_WORDS;
    if (!order.includes(language)) order.push(language);
    return COLOURS[order.indexOf(language) % COLOURS.length];
  };
}

function lane(cuts, shown, said = []) {
  const element = make("div", { className: "lane" });
  for (const [index, [start, end, language]] of cuts.entries()) {
    const title = `${clock(start)} to ${clock(end)}, ${language ?? "no words"}`;
    const button = make("button", { type: "button", title, tabIndex: index ? -1 : 0 });
    button.style.background = colourOf(language);
    button.onclick = () => choose(button, start, end, shown);
    element.append(placed(button, start, end));
  }
  for (const [start, end, steps] of said) {
    const share = Math.min(errorsIn(steps) / Math.max(tokensIn(steps), 1), 1);
    if (!share) continue;
    const line = placed(make("hr", { ariaHidden: "true" }), start, end);
    line.style.height = `${1 + 5 * share}px`;
    line.style.opacity = 0.35 + 0.65 * share;
    element.append(line);
  }
  return element;
}

function show() {
  recording = recordings[byId("recording").selectedIndex];
  loadAudio();
  const every = [...systems.keys()];
  const speakers = Map.groupBy(recording.reference, (said) => said[3]);
  const rows = [...speakers].map(([speaker, said]) => [
    nameOf("div", ["Reference", speaker]),
    lane(said, every),
  ]);
  for (const element of rows.at(-1) ?? []) element.classList.add("last");
  for (const [index, { cuts, said }] of recording.lanes.entries()) {
    const steps = said.flatMap((own) => own[2]);
    const rate = `${((100 * errorsIn(steps)) / Math.max(tokensIn(steps), 1)).toFixed(1)}%`;
    rows.push([nameOf("div", systems[index], rate), lane(cuts, [index], said)]);
  }
  const switches = recording.reference
    .filter((said, index, all) => index && said[2] !== all[index - 1][2])
    .map(([start]) => placed(make("div", { className: "switch" }), start));
  byId("names").replaceChildren(make("div"), ...rows.map(([name]) => name));
  byId("lanes").replaceChildren(
    make("div", { id: "ruler", className: "lane" }),
    ...switches,
    ...rows.map(([, element]) => element),
    make("div", { id: "playhead", hidden: true }),
  );
  byId("words").replaceChildren();
  showLegend();
  const wanted = Math.max(recording.duration / FIRST_VIEW_S, 1);
  byId("zoom").value = Math.log(wanted) / Math.log(closestZoom());
  zoom();
  byId("scroller").scrollLeft = 0;
}

function showLegend() {
  const cuts = [...recording.reference, ...recording.lanes.flatMap((own) => own.cuts)];
  const keys = [...new Set(cuts.map((cut) => cut[2]))].map((language) => {
    const swatch = make("i");
    swatch.style.background = colourOf(language);
    const name = language === "?" ? "language not given" : (language ?? "no words");
    return make("span", { className: "key" }, swatch, name);
  });
  byId("legend").replaceChildren(...keys.flatMap((key) => [key, " "]));
}

function closestZoom() {
  return Math.max((CLOSEST * recording.duration) / byId("scroller").clientWidth, 2);
}

function zoom() {
  const scroller = byId("scroller");
  const middle = (scroller.scrollLeft + scroller.clientWidth / 2) / scroller.scrollWidth;
  byId("lanes").style.width = `${100 * closestZoom() ** byId("zoom").value}%`;
  scroller.scrollLeft = middle * scroller.scrollWidth - scroller.clientWidth / 2;
  const pace = scroller.scrollWidth / recording.duration;
  const step = TICKS_S.find((own) => own * pace > 70) ?? TICKS_S.at(-1);
  const ticks = Array.from({ length: Math.ceil(recording.duration / step) }, (_, index) =>
    placed(make("time", {}, clock(index * step)), index * step),
  );
  byId("ruler").replaceChildren(...ticks);
}

function choose(button, start, end, shown) {
  byId("lanes").querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  byId("words").replaceChildren(...shown.flatMap((index) => alignment(index, start, end)));
  play(start, end);
}

// An utterance is shown if much of it lies in the stretch, or much of the stretch in it.
function alignment(index, start, end) {
  const within = recording.lanes[index].said.filter(
    ([from, to]) =>
      Math.min(to, end) - Math.max(from, start) > Math.min(to - from, end - start) / 4,
  );
  const steps = within.flatMap((own) => own[2]);
  const count = `${errorsIn(steps)} errors in ${tokensIn(steps)}; the reference is above`;
  const facts = within.length ? count : "the reference has no speech here";
  const heading = nameOf("h3", systems[index], `${clock(start)} to ${clock(end)}`, facts);
  return [heading, ...within.map((own) => make("p", { dir: "auto" }, ...own[2].map(pair)))];
}

function pair(step) {
  const [said, heard] = Array.isArray(step) ? step : [step, step];
  const words = [said, heard].map((text) => make("span", {}, text || "–"));
  const kind = !heard ? "deleted" : said ? "substituted" : "inserted";
  return make("span", said === heard ? {} : { className: kind, title: kind }, ...words);
}

function loadAudio() {
  audio.pause();
  URL.revokeObjectURL(audio.src);
  byId("play").disabled = !recording.audio;
  if (!recording.audio) return;
  const bytes = Uint8Array.from(atob(recording.audio), (own) => own.charCodeAt(0));
  audio.src = URL.createObjectURL(new Blob([bytes], { type: "audio/webm" }));
}

function play(start, end) {
  if (!recording.audio) return;
  [audio.currentTime, stopAt] = [start, end];
  audio.play().catch(() => {}); // another click may interrupt it
}

function follow() {
  if (audio.currentTime >= stopAt) audio.pause();
  byId("play").textContent = audio.paused ? "Play" : "Pause";
  if (audio.paused) return;
  placed(byId("playhead"), audio.currentTime).hidden = false;
  requestAnimationFrame(follow);
}

function move(event) {
  const buttons = [...event.target.parentElement.querySelectorAll("button")];
  const next = buttons[buttons.indexOf(event.target) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
  next.click();
}

colourOf = colours();
audio.onplay = audio.onpause = follow;
byId("recording").append(...recordings.map((own) => new Option(own.name)));
byId("recording").onchange = show;
byId("zoom").oninput = window.onresize = zoom;
byId("lanes").onkeydown = move;
byId("play").onclick = () => (audio.paused ? play(audio.currentTime, Infinity) : audio.pause());
show();
