// The transcript: everybody's words, with the line that is being said lit.

const LABELS = { yes: "A/H", no: "no A/H", unsure: "unsure" };

function answerTag({ answer }) {
  const text = answer ? `${answer.isFlagged ? "A/H" : "no A/H"} ${answer.shown}` : "";
  return element("span", { className: answer?.isFlagged ? "tag flagged" : "tag" }, text);
}

function codeTag(turn) {
  const { label } = codes.of(turn);
  const text = label ? `you: ${LABELS[label]}` : STUDY.isSampled && codes.coder && codes.isLeft(turn) ? "to code" : "";
  return element("span", { className: `tag ${label}` }, text);
}

const transcript = {
  lines: [], // { start, end, node }, in order of time

  open(recording) {
    Object.assign(this, { recording, lines: [], lit: null });
    const blocks = [];
    const said = [...recording.turns, ...recording.others.map((line) => ({ start: line[0], line }))];
    for (const each of recording.isTimed ? said.sort((one, other) => one.start - other.start) : said) {
      if (each.line) {
        if (blocks.at(-1)?.className !== "other") blocks.push(this.block("other", "Somebody else"));
        blocks.at(-1).append(this.line(each.line));
        continue;
      }
      if (each.context) blocks.push(this.block("other", "Somebody else", element("p", {}, each.context)));
      each.node = this.block("turn", recording.speaker, ...each.lines.map((line) => this.line(line, each)));
      each.node.firstChild.append(answerTag(each), codeTag(each));
      blocks.push(each.node);
    }
    this.lines.sort((one, other) => one.start - other.start);
    byId("words").replaceChildren(...blocks);
    write("origin", recording.turns.some((turn) => turn.byWhisper) ? "· Transcribed by Whisper" : "");
  },

  block(className, name, ...lines) {
    return element("div", { className }, element("div", { className: "who" }, name), ...lines);
  },

  line([start, end, runs], turn) {
    const node = element("p", {}, ...(textOf(runs) ? marked(runs) : ["…"]));
    const line = { start, end, node };
    if (this.recording.isTimed) {
      node.dataset.time = clock(start);
      this.lines.push(line);
    }
    node.onclick = () => {
      if (isSelectingText()) return;
      if (turn) selectTurn(turn);
      if (this.recording.isTimed) this.light(line);
      seekTo(start);
    };
    return node;
  },

  showTime() {
    const time = playback.time + NEARLY;
    const begun = this.lines.filter(({ start }) => start <= time);
    const isSaid = (line) => line && line.start <= time && (time < line.end || time < line.start + 2 * NEARLY);
    const latest = begun.findLast(isSaid);
    // Of two lines that begin together, the one that was clicked stays lit.
    this.light(isSaid(this.lit) && this.lit.start === latest.start ? this.lit : latest);
  },

  light(line) {
    if (line === this.lit) return;
    this.lit?.node.classList.remove("now");
    this.lit = line;
    line?.node.classList.add("now");
    if (line && !isSelectingText()) this.reveal(line.node);
  },

  // Scrolls the transcript alone, and never the page around it.
  reveal({ offsetTop, offsetHeight }) {
    const box = byId("words");
    const isInSight = offsetTop >= box.scrollTop && offsetTop + offsetHeight <= box.scrollTop + box.clientHeight;
    if (!isInSight) box.scrollTop = offsetTop - box.clientHeight / 3;
  },

  showCode(turn) {
    turn.node.firstChild.lastChild.replaceWith(codeTag(turn));
  },
};

byId("hedges").onchange = ({ target }) => document.body.classList.toggle("plain", !target.checked);
