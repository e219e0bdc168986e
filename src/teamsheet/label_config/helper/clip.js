// The clip, close on the person and as the whole scene.
//
// The working copy has a key frame only every ten seconds, so each seek takes a while. The clip is therefore played
// once, out of sight, and its frames are kept. Looping and stepping use those. Until the first, stills are shown.

// These were set by hand.
const WIDE_PIXELS = 800 * 450;
const CLOSE_SIZE = [480, 270];
const CLOSE_HEIGHTS = 1.7; // the height of the close view, in heights of the person
const CLOSEST_SHARE = 0.12; // it shows at least this share of the picture's height
const STEADY_MS = [-300, -150, 0, 150, 300]; // it follows the mean of his boxes at these offsets
const MIN_FRAME_MS = 30; // of faster footage, every other frame is kept
const LATE_SECONDS = 0.1;
const WHOLE_PICTURE = [0, 0, 1, 1];

class Pane {
  constructor(name) {
    this.canvas = element("canvas", "");
    this.marks = element("div", "");
    this.frame = element("div", "ts-frame", this.canvas, this.marks);
    this.root = element("div", `ts-pane ts-${name}`, this.frame);
  }

  showStill(style) {
    this.root.style.cssText = style;
    this.frame.hidden = true;
  }

  // `view` is the part of the whole picture that `picture` shows.
  draw(picture, view, own, others) {
    const { width, height } = picture;
    Object.assign(this.canvas, { width, height }).getContext("2d").drawImage(picture, 0, 0);
    this.root.style.cssText = `--ts-ratio: ${width / height}`;
    this.frame.hidden = false;
    const mark = (className, box, text) => {
      const made = element("div", className, text && element("span", "", text));
      const shares = box.map((value, at) => (value - (at < 2 ? view[at] : 0)) / view[2 + (at % 2)]);
      ["left", "top", "width", "height"].forEach((side, at) => (made.style[side] = `${100 * shares[at]}%`));
      return made;
    };
    const tags = others.map(({ box, text }) => mark("ts-named", box, text));
    this.marks.replaceChildren(...tags, ...(own ? [mark(`ts-mark${own.isTracked ? "" : " ts-untracked"}`, own.box)] : []));
  }
}

class Clip {
  constructor() {
    this.video = Object.assign(element("video", "ts-source"), { muted: true, playsInline: true });
    this.video.ontimeupdate = this.video.onended = () => this.stopAtEnd();
    this.close = new Pane("close");
    this.wide = new Pane("wide");
    this.pauseButton = button("ts-pause", "Pause", "Space", () => this.pause(!this.isPaused));
    this.controls = [button("", "", "←", () => this.step(-1)), this.pauseButton, button("", "", "→", () => this.step(1))];
    this.canvases = []; // used again for each task
    this.frames = [];
    const keep = (_, { mediaTime }) => {
      this.video.requestVideoFrameCallback(keep);
      // On a busy machine the video has moved on by now, and the boxes would not fit.
      if (Math.abs(this.video.currentTime - mediaTime) < LATE_SECONDS) this.keep(1000 * mediaTime);
    };
    this.video.requestVideoFrameCallback(keep);
    document.body.append(this.video);
    document.addEventListener("visibilitychange", () => !document.hidden && this.isRecording && this.record());
  }

  open(scene) {
    const isSame = this.scene?.data.clip === scene.data.clip;
    this.scene = scene;
    this.cards = new Map(cards().map((card) => [card.answer, card]));
    this.shown = null;
    if (isSame) return;
    this.close.showStill(scene.tileStyle([scene.data.tracklet, 0]));
    this.wide.showStill(`background-image: url("${scene.data.scene}")`);
    const source = `${scene.source}&of=${scene.state.match}`;
    if (this.video.getAttribute("src") !== source) this.video.src = source;
    this.pause(false);
    this.record();
  }

  record() {
    Object.assign(this, { frames: [], at: 0, isRecording: true, loopStart: null });
    this.video.currentTime = (this.scene.start + SLACK_MS / 2) / 1000;
    this.video.play().catch(() => {}); // the promise is rejected if the next task comes before playback starts
  }

  stopAtEnd() {
    if (this.video.seeking || !(this.video.ended || 1000 * this.video.currentTime >= this.scene.end)) return;
    this.video.pause();
    this.isRecording &&= document.hidden; // a hidden page gets no frames, so it records again when it is shown
  }

  keep(time) {
    const { scene, video, frames } = this;
    const isNew = time >= (frames.length ? frames.at(-1).time + MIN_FRAME_MS : scene.start - SLACK_MS);
    if (!this.isRecording || video.seeking || !isNew || time > scene.end + SLACK_MS) return;
    const size = [video.videoWidth, video.videoHeight];
    const scale = Math.min(Math.sqrt(WIDE_PIXELS / (size[0] * size[1])), 1);
    const copy = (slot, view, [width, height]) => {
      const canvas = Object.assign((this.canvases[2 * frames.length + slot] ??= element("canvas", "")), { width, height });
      canvas.getContext("2d").drawImage(video, ...view.map((share, at) => share * size[at % 2]), 0, 0, width, height);
      return canvas;
    };
    const view = this.closeView(time, size[0] / size[1]);
    const wide = copy(0, WHOLE_PICTURE, [scale * size[0], scale * size[1]]);
    frames.push({ time, view, wide, close: copy(1, view, CLOSE_SIZE) });
  }

  closeView(time, ratio) {
    const boxes = STEADY_MS.map((offset) => this.scene.nearestOwnBox(time + offset) ?? WHOLE_PICTURE);
    const box = [0, 1, 2, 3].map((at) => boxes.reduce((sum, each) => sum + each[at], 0) / boxes.length);
    const height = Math.min(Math.max(CLOSE_HEIGHTS * box[3], CLOSEST_SHARE), 1);
    const size = [(height * CLOSE_SIZE[0]) / CLOSE_SIZE[1] / ratio, height];
    const corner = size.map((side, at) => Math.min(Math.max(box[at] + (box[at + 2] - side) / 2, 0), 1 - side));
    return [...corner, ...size];
  }

  pause(isPaused) {
    Object.assign(this, { isPaused, loopStart: null });
    this.pauseButton.firstChild.data = isPaused ? "Play" : "Pause";
  }

  step(frames) {
    this.pause(true);
    if (this.frames.length) this.at = (this.at + frames + this.frames.length) % this.frames.length;
  }

  // Called on every animation frame.
  draw(now) {
    const { frames, scene } = this;
    if (!frames.length) return;
    if (!this.isPaused) {
      this.loopStart ??= now - frames[this.at].time;
      this.at = Math.max(frames.findLastIndex((frame) => frame.time <= now - this.loopStart), 0);
      if (!this.isRecording && now - this.loopStart > frames.at(-1).time + MIN_FRAME_MS) {
        Object.assign(this, { at: 0, loopStart: null });
      }
    }
    const frame = frames[this.at];
    if (frame === this.shown) return;
    this.shown = frame;
    const box = scene.nearestOwnBox(frame.time);
    const own = box && { box, isTracked: Boolean(scene.ownBox(frame.time)) };
    const others = scene.others(frame.time).filter(({ player }) => this.cards.has(player));
    const tags = (text) => others.map(({ player, box }) => ({ box, text: text(this.cards.get(player)) }));
    this.close.draw(frame.close, frame.view, own, tags((card) => card.title));
    this.wide.draw(frame.wide, WHOLE_PICTURE, own, tags((card) => (/^\d/.test(card.key) ? card.key : card.title)));
    this.close.root.dataset.time = frame.time;
  }
}
