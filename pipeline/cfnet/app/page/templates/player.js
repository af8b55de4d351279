// Playing a recording, on its own clock. Without one that plays, the time is only a place in the transcript.

const video = byId("player");

const playback = {
  recording: null,
  time: 0,
  stopAt: null,

  open(recording) {
    this.pause();
    this.recording = recording;
    this.time = recording?.start ?? 0;
    video.hidden = !recording?.hasVideo || !recording.source;
    byId("transport").hidden = !recording?.source;
    byId("unplayable").hidden = true;
    if (recording?.source) video.src = recording.source;
    else {
      video.removeAttribute("src");
      video.load();
    }
  },

  seek(time) {
    this.time = Math.max(this.recording.start, Math.min(this.recording.end, time));
    this.stopAt = video.paused ? null : this.naturalEnd();
    // A player that is still loading will start there.
    if (this.recording.source) video.currentTime = this.time - this.recording.offset;
    showTime();
  },

  // An interview plays on. A clip is a span of its recording, and stops at its end.
  naturalEnd() {
    const { isInterview, turns, end } = this.recording;
    const isAhead = (turn) => this.time + NEARLY < turn.end;
    return isInterview ? end : ([view.turn, ...turns].find(isAhead)?.end ?? end);
  },

  play(start = this.time, end = null) {
    this.seek(start + NEARLY < this.recording.end ? start : this.recording.start);
    if (!this.recording.source) return;
    this.stopAt = end ?? this.naturalEnd();
    video.play().catch(() => {}); // it was paused again at once, or `explainFailure` says why not
  },

  pause() {
    video.pause();
    this.stopAt = null;
  },

  toggle() {
    if (video.paused) this.play();
    else this.pause();
  },

  follow() {
    if (this.stopAt === null || video.seeking || !video.readyState) return;
    this.time = Math.min(video.currentTime + this.recording.offset, this.stopAt);
    if (this.time >= this.stopAt) this.pause();
    showTime();
  },
};

function explainFailure() {
  const url = new URL(playback.recording.source, location);
  const path = decodeURIComponent(url.pathname).replace(/^\/(?=\w:)/, "");
  const { code } = video.error;
  if (code === MediaError.MEDIA_ERR_NETWORK) write("cause", `Reading ${path} was cut off. Check its disk, and reload.`);
  else if (code === MediaError.MEDIA_ERR_DECODE) write("cause", `${path} is damaged near ${clock(playback.time)}. Copy it again.`);
  else {
    // A player has one error for a missing file and for a strange one. A link tells them apart.
    write("cause", `${path} cannot be played.`);
    const link = element("link", { rel: "prefetch", href: url });
    link.onload = () => write("cause", `This browser cannot read the format of ${path}. Copy the file again, or try another browser.`);
    link.onerror = () => write("cause", `There is no recording at ${path}. Put it there, or move it and this page's folder together.`);
    byId("cause").append(link);
  }
  byId("unplayable").hidden = false;
  video.hidden = true;
  playback.pause();
}

function followEachFrame() {
  playback.follow();
  cancelAnimationFrame(playback.frame);
  if (!video.paused) playback.frame = requestAnimationFrame(followEachFrame);
}

video.onplay = () => {
  write("play", "Pause");
  followEachFrame();
};
video.onpause = video.onemptied = () => {
  write("play", "Play");
  if (view.recording) keepPlace();
};
video.ontimeupdate = () => playback.follow(); // a tab in the background draws no frames
video.onerror = explainFailure;
video.onclick = () => playback.toggle();
byId("speed").onchange = ({ target }) => {
  video.playbackRate = video.defaultPlaybackRate = Number(target.value);
};
byId("elsewhere").onchange = ({ target }) => {
  video.src = URL.createObjectURL(target.files[0]);
  playback.seek(playback.time);
  video.hidden = !playback.recording.hasVideo;
  byId("unplayable").hidden = true;
  target.value = "";
};
