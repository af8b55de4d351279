const byId = (id) => document.getElementById(id);
const player = byId("player");
const MODALITIES = { visual: "face", audio: "voice", text: "words" };
const ROLES = { fitted: "The model was fitted on this clip", stopping: "This clip chose the model's epoch" };
let clip;

const clock = (time) => `${Math.floor(time / 60)}:${(Math.floor((time % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;
const place = (time) => (time - clip.start) / (clip.end - clip.start);
const seek = (time) => { player.currentTime = time - clip.offset; };

// Users' text only ever goes in as textContent.
function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function shape(tag, attributes) {
  const node = document.createElementNS(byId("timeline").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function bar(start, end, height, kind = "") {
  return shape("rect", { x: place(start), width: place(end) - place(start), y: 1 - height, height, class: kind });
}

function drawTracks() {
  byId("tracks").hidden = byId("axis").hidden = !clip.timeline.length;
  const seconds = clip.timeline.map(({ start, end, probability }) =>
    bar(start, end, probability, probability >= clip.timeline_threshold ? "above" : ""));
  const threshold = shape("line", { x1: 0, x2: 1, y1: 1 - clip.timeline_threshold, y2: 1 - clip.timeline_threshold });
  byId("timeline").replaceChildren(...seconds, threshold);
  for (const name of ["face_attention", "voice_attention"]) {
    const steps = clip[name];
    const most = steps.reduce((high, step) => Math.max(high, step.weight), 0);
    const width = Math.min(0.2, (clip.end - clip.start) / steps.length);
    byId(name).replaceChildren();
    for (const { time, weight } of steps) byId(name).append(bar(time, time + width, weight / most));
  }
  const ticks = clip.timeline.length ? [clip.start, (clip.start + clip.end) / 2, clip.end] : [];
  byId("axis").replaceChildren(...ticks.map((time) => element("span", clock(time))));
}

function listWords() {
  byId("origin").textContent = clip.origin === "whisper" ? "Transcript, by Whisper" : "Transcript";
  byId("words").replaceChildren(...clip.words.map(({ start, text }) => {
    const button = element("button", text);
    button.dataset.time = clock(start);
    button.onclick = () => seek(start);
    return button;
  }));
}

function show(index) {
  clip = CLIPS[index];
  byId("verdict").textContent = clip.probability === null
    ? "Not predicted"
    : `${clip.prediction ? "A/H" : "No A/H"}, probability ${clip.probability.toFixed(2)} (threshold ${clip.threshold.toFixed(2)})`;
  const pieces = clip.pieces.length && `The mean of ${clip.pieces.length} clip-sized pieces`;
  const share = clip.episodes && `${Math.round(100 * clip.ah_share)}% of the time is marked, in ${clip.episodes} episode${clip.episodes > 1 ? "s" : ""}`;
  byId("remarks").textContent = [pieces, share, ROLES[clip.role], clip.problem].filter(Boolean).join(". ");
  byId("without").replaceChildren(...Object.entries(MODALITIES).map(([key, name]) => {
    const row = element("tr", "");
    row.append(element("th", `without the ${name}`), element("td", clip[`probability_without_${key}`]?.toFixed(2) ?? "n/a"));
    return row;
  }));
  byId("faces").hidden = !clip.sheet;
  if (clip.sheet) byId("faces").firstChild.src = clip.sheet;
  drawTracks();
  listWords();
  player.pause();
  player.hidden = !clip.source;
  byId("unplayable").hidden = true;
  if (clip.source) player.src = clip.source;
}

player.onloadedmetadata = () => seek(clip.start);
player.onerror = () => { byId("unplayable").hidden = false; };
player.ontimeupdate = () => {
  const time = player.currentTime + clip.offset;
  byId("cursor").style.left = `${100 * Math.min(1, Math.max(0, place(time)))}%`;
  clip.words.forEach(({ start, end }, n) => byId("words").children[n].classList.toggle("now", start <= time && time < end));
};
byId("tracks").onclick = (event) => {
  const box = byId("tracks").getBoundingClientRect();
  seek(clip.start + ((clip.end - clip.start) * (event.clientX - box.left)) / box.width);
};
byId("clip").append(...CLIPS.map((each) => element("option", `${each.clip_id} (${each.probability?.toFixed(2) ?? "failed"})`)));
byId("clip").onchange = (event) => show(event.target.selectedIndex);
show(0);
