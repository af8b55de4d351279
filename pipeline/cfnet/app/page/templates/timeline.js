// The timeline. wavesurfer.js draws the waveform, scrolls and drags, from 0; the tracks follow its window.

const SCALE_STEPS = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const SCALE_PIXELS = 70; // between labels, at least
const MOST_PIXELS_PER_SECOND = 160;
const PAPER_PIXELS = 660;
const STRETCH_COLOUR = "#8e3fa855";

function bar(start, end, height = 1, foot = 1) {
  return `M${start} ${foot}V${foot - height}H${end}V${foot}Z`;
}

// Draws each kind's bars as one path, since an hour has thousands.
function drawTrack(id, barsByKind) {
  const svg = byId(`${id}-track`);
  const drawn = Object.entries(barsByKind).filter(([, bars]) => bars.length);
  svg.replaceChildren(...drawn.map(([kind, bars]) => {
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("class", kind);
    path.setAttribute("d", bars.join(""));
    return path;
  }));
  svg.parentNode.hidden = !drawn.length;
}

function attentionBars(turn, stream) {
  const weights = unpacked(turn.answer[stream]);
  const step = (turn.end - turn.start) / weights.length;
  const outline = Array.from(weights, (weight, place) => `V${(1 - weight).toFixed(2)}H${(turn.start + (place + 1) * step).toFixed(2)}`);
  return weights.length ? [`M${turn.start} 1${outline.join("")}V1Z`] : [];
}

const timeline = {
  waveform: null,
  pixelsPerSecond: 0, // 0 shows the whole

  open(recording, pixelsPerSecond) {
    this.waveform?.destroy();
    Object.assign(this, { waveform: null, recording, pixelsPerSecond, isReady: false, stopDragging: null });
    byId("time").hidden = !recording?.isTimed;
    if (!recording?.isTimed) return;
    this.regions = WaveSurfer.Regions.create();
    this.waveform = WaveSurfer.create({
      container: byId("waveform"),
      peaks: [recording.peaks ? unpacked(recording.peaks) : [0]],
      duration: recording.end - recording.start,
      minPxPerSec: pixelsPerSecond,
      height: 56,
      waveColor: "#8791a1",
      progressColor: "#8791a1",
      cursorColor: "#1c2330",
      cursorWidth: 2,
      autoScroll: false,
      plugins: [this.regions],
    });
    this.waveform.on("ready", () => {
      this.isReady = true;
      this.drawCodes();
      this.showWindow();
      this.showTime();
    });
    for (const event of ["scroll", "redraw"]) this.waveform.on(event, () => this.showWindow());
    this.waveform.on("interaction", (time) => seekTo(recording.start + time));
    for (const event of ["region-created", "region-updated"]) this.regions.on(event, (region) => this.dragged(region));
    byId("timeline").ariaValueMin = recording.start;
    byId("timeline").ariaValueMax = recording.end;
    this.drawAnswers();
  },

  drawAnswers() {
    const scored = this.recording.turns.filter((turn) => turn.answer);
    const bars = { below: [], flagged: [], threshold: [] };
    for (const { start, end, answer } of scored.filter((turn) => turn.answer.timeline.length)) {
      const isInEpisode = (time) => answer.episodes.some(([from, to]) => from <= time && time < to);
      for (const second of answer.timeline) bars[isInEpisode(second[0]) ? "flagged" : "below"].push(bar(...second));
      bars.threshold.push(`M${start} ${1 - answer.timelineThreshold}H${end}`);
    }
    drawTrack("probability", bars);
    for (const stream of ["face", "voice"]) drawTrack(stream, { weight: scored.flatMap((turn) => attentionBars(turn, stream)) });
  },

  drawTurns() {
    if (!this.waveform) return;
    const others = this.recording.others.map(([start, end]) => bar(start, end, 0.4, 0.7));
    const bars = { other: others, open: [], flagged: [], yes: [], no: [], unsure: [] };
    for (const turn of this.recording.turns) {
      bars[turn.answer?.isFlagged ? "flagged" : "open"].push(bar(turn.start, turn.end));
      bars[codes.of(turn).label]?.push(bar(turn.start, turn.end, turn.answer ? 0.5 : 1));
    }
    drawTrack("turns", { ...bars, current: view.turn ? [bar(view.turn.start, view.turn.end)] : [] });
  },

  drawCodes() {
    this.drawTurns();
    if (!this.isReady) return;
    const { start: origin, turns } = this.recording;
    this.regions.clearRegions();
    this.isDrawing = true;
    for (const turn of turns) {
      for (const stretch of codes.of(turn).stretches) {
        const region = this.regions.addRegion({ start: stretch[0] - origin, end: stretch[1] - origin, color: STRETCH_COLOUR, drag: false });
        region.stretch = stretch;
      }
    }
    this.isDrawing = false;
    this.stopDragging?.();
    this.stopDragging = codes.coder && this.regions.enableDragSelection({ color: STRETCH_COLOUR });
  },

  dragged(region) {
    const origin = this.recording.start;
    // Later, since the library is not done with the region.
    if (!this.isDrawing) setTimeout(markStretch, 0, origin + region.start, origin + region.end, region.stretch);
  },

  window() {
    const { start, end } = this.recording;
    const scale = this.waveform.getWrapper().clientWidth / (end - start);
    return { from: start + this.waveform.getScroll() / scale, seconds: this.waveform.getWidth() / scale, scale };
  },

  showWindow() {
    const { from, seconds, scale } = this.window();
    if (!seconds) return;
    // Nothing is drawn again for paper, so it gets this picture, scaled.
    const width = this.waveform.getWidth();
    byId("timeline").style = `--drawn-width: ${width}px; --print-zoom: ${PAPER_PIXELS / width}`;
    for (const svg of byId("tracks").querySelectorAll("svg")) svg.setAttribute("viewBox", `${from} 0 ${seconds} 1`);
    const step = SCALE_STEPS.find((each) => each * scale >= SCALE_PIXELS) ?? SCALE_STEPS.at(-1);
    const labels = [];
    for (let time = Math.ceil(from / step) * step; (from + seconds - time) * scale > SCALE_PIXELS / 2; time += step) {
      labels.push(element("span", { style: `left: ${(time - from) * scale}px` }, clock(time, step < 1)));
    }
    byId("scale").replaceChildren(...labels);
    this.placeCursor();
  },

  placeCursor() {
    const { from, scale } = this.window();
    byId("cursor").style.left = `${(playback.time - from) * scale}px`;
  },

  showTime() {
    if (!this.isReady) return;
    const { from, seconds, scale } = this.window();
    const time = playback.time - this.recording.start;
    this.waveform.setTime(time);
    if (playback.time < from || playback.time > from + seconds) this.waveform.setScroll((time - seconds / 5) * scale);
    this.placeCursor();
    byId("timeline").ariaValueNow = playback.time.toFixed(1);
    byId("timeline").ariaValueText = clock(playback.time);
  },

  zoom(factor) {
    if (!this.isReady) return;
    const { start, end } = this.recording;
    const scale = Math.min(this.window().scale * factor, MOST_PIXELS_PER_SECOND);
    this.pixelsPerSecond = scale * (end - start) > this.waveform.getWidth() + 2 ? scale : 0;
    this.waveform.zoom(this.pixelsPerSecond);
    this.waveform.setScroll((playback.time - start) * scale - this.waveform.getWidth() / 2);
    this.showWindow();
    keepPlace();
  },
};

byId("tracks").onclick = ({ clientX }) => {
  const { from, scale } = timeline.window();
  seekTo(from + (clientX - byId("tracks").getBoundingClientRect().left) / scale);
};
byId("timeline").addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return; // which a pinch on a touchpad sends too
  event.preventDefault();
  timeline.zoom(event.deltaY < 0 ? 1.25 : 0.8);
}, { passive: false });
