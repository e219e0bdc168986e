// Reading the files that `helper_data.py` writes. Times are milliseconds of the working copy.

const NEARBY_MS = 15000; // boxes are loaded for this long before and after the clip. Set by hand.
const SLACK_MS = 20; // half a frame, by which a frame's time may miss that of its box
const SAME_PERSON_OVERLAP = 0.5; // two boxes that share this much of the smaller may be on one person. Set by hand.
const ELSEWHERE_SAMPLES = 2; // somebody is elsewhere if he is apart on this many of the sampled boxes. Set by hand.
const NO_STATE = { players: {}, names: {}, parts: {}, questions: {}, reviews: [], windows: 0, window: 1 };

const windows = new Map();

async function fetchJson(address) {
  const reply = await fetch(address, { cache: "no-cache" });
  if (!reply.ok) throw new Error(`${address} gave ${reply.status}`);
  return reply.json();
}

// What is known about the task on screen. Whatever cannot be loaded is left out, and the rest is still shown.
class Scene {
  static async load(data) {
    const video = new DOMParser().parseFromString(data.clip, "text/html").querySelector("video");
    const [source, range] = video.getAttribute("src").split("#t=");
    const [start, end] = range.split(",").map((seconds) => 1000 * seconds);
    const media = source.slice(0, source.lastIndexOf("/"));
    const scene = Object.assign(new Scene(), { data, source, media, start, end, tiles: video.dataset.tiles ?? 1 });
    scene.state = await fetchJson(`${media}/screen.json`).catch(() => NO_STATE);
    scene.question = scene.state.questions[data.tracklet];
    scene.boxes = await scene.loadBoxes();
    const [whole, from, to] = scene.state.parts[data.tracklet] ?? [data.tracklet, -Infinity, Infinity];
    scene.own = { whole: String(whole), from, to };
    return scene;
  }

  async loadBoxes() {
    const { state } = this;
    const first = Math.max(Math.floor((this.start - NEARBY_MS) / state.window), 0);
    const last = Math.min(Math.floor((this.end + NEARBY_MS) / state.window), state.windows - 1);
    const files = [];
    for (let at = first; at <= last; at++) {
      const address = `${this.media}/boxes-${at}.json&of=${state.match}`;
      if (!windows.has(address)) windows.set(address, fetchJson(address).catch(() => (windows.delete(address), {})));
      files.push(windows.get(address));
    }
    const boxes = {};
    for (const [whole, rows] of (await Promise.all(files)).flatMap(Object.entries)) (boxes[whole] ??= []).push(...rows);
    return boxes;
  }

  // Left, top, width and height, as shares of the picture's.
  boxAt(whole, time) {
    const rows = this.boxes[whole];
    if (!rows || time < rows[0][0] - SLACK_MS || time > rows.at(-1)[0] + SLACK_MS) return null;
    const next = rows.find((row) => row[0] >= time) ?? rows.at(-1);
    const last = rows.findLast((row) => row[0] <= time) ?? rows[0];
    const share = next[0] > last[0] ? (time - last[0]) / (next[0] - last[0]) : 0;
    return [1, 2, 3, 4].map((at) => (last[at] + share * (next[at] - last[at])) / 1000);
  }

  ownBox(time) {
    const { whole, from, to } = this.own;
    return time >= from - SLACK_MS && time <= to + SLACK_MS ? this.boxAt(whole, time) : null;
  }

  // Before the tracklet starts and after it ends, this is its first or last box.
  nearestOwnBox(time) {
    const { whole, from, to } = this.own;
    const rows = this.boxes[whole];
    return rows && this.boxAt(whole, Math.min(Math.max(time, from, rows[0][0]), to, rows.at(-1)[0]));
  }

  nameAt(whole, time) {
    const { names, parts } = this.state;
    const covers = (part) => parts[part][0] == whole && time >= parts[part][1] && time <= parts[part][2];
    return names[whole] ?? names[Object.keys(parts).find((part) => names[part] && covers(part))];
  }

  // Everybody else who has a name and is in the picture at this time.
  others(time) {
    const isOwn = (whole) => whole === this.own.whole && this.ownBox(time);
    return Object.keys(this.boxes)
      .map((whole) => ({ whole, box: this.boxAt(whole, time) }))
      .filter(({ whole, box }) => box && !isOwn(whole))
      .map(({ whole, box }) => ({ player: this.nameAt(whole, time), box }))
      .filter(({ player }) => player);
  }

  // The players who cannot be this person, since they are in another place at the same time.
  findElsewhere() {
    const counts = new Map();
    for (const [time] of this.boxes[this.own.whole] ?? []) {
      const own = this.ownBox(time);
      for (const { player, box } of own ? this.others(time) : []) {
        if (overlap(own, box) < SAME_PERSON_OVERLAP) counts.set(player, (counts.get(player) ?? 0) + 1);
      }
    }
    return new Set([...counts.keys()].filter((player) => counts.get(player) >= ELSEWHERE_SAMPLES));
  }

  // The CSS that shows one tile of a tracklet's strip.
  tileStyle([tracklet, tile]) {
    return `background-image: url("${this.media}/${tracklet}.jpg"); --ts-tile: ${tile};`;
  }
}

function overlap(one, two) {
  const shared = (at) => Math.min(one[at] + one[at + 2], two[at] + two[at + 2]) - Math.max(one[at], two[at]);
  return (Math.max(shared(0), 0) * Math.max(shared(1), 0)) / Math.min(one[2] * one[3], two[2] * two[3]);
}
