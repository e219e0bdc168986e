// Putting the helper's view into each task that Label Studio shows, and handing keys to its parts.

const message = element("span", "ts-message");
message.role = "status";

function say(text, isWarning = false) {
  message.textContent = text;
  message.classList.toggle("ts-warning", isWarning);
}

const [clip, pictures, typing, review] = [new Clip(), new Pictures(), new Typing(say), new Review(say)];
const root = element(
  "div",
  "ts-helper",
  element("div", "", element("div", "ts-caption", element("b", "", "Who is this?"), message, review.controls), pictures.own),
  element("div", "", element("div", "ts-caption ts-controls", ...clip.controls), clip.close.root),
  pictures.candidates,
  element("div", "", element("div", "ts-caption ts-controls", element("small", "", "Click a picture to enlarge it")), clip.wide.root),
);
let mount = null;

// Only this picture is large. With none, all go back.
function enlarge(picture) {
  root.querySelector(".ts-large")?.classList.remove("ts-large");
  picture?.classList.add("ts-large");
}

async function show(place) {
  const scene = await Scene.load(studio.task.dataObj);
  if (place !== mount || !place.isConnected || review.open(scene)) return;
  pictures.open(scene);
  pictures.compare();
  clip.open(scene);
  root.dataset.tracklet = scene.data.tracklet;
  place.append(root);
}

new MutationObserver(findMount).observe(document.body, { childList: true, subtree: true });
findMount();

function findMount() {
  if (mount?.isConnected) return;
  mount = document.querySelector(".ts-mount");
  if (!mount) return;
  typing.reset();
  enlarge(null);
  document.documentElement.classList.add("ts-helped");
  show(mount).catch((error) => {
    document.documentElement.classList.remove("ts-helped"); // which brings back the plain screen and its keys
    console.error("teamsheet:", error);
  });
}

requestAnimationFrame(function draw(now) {
  requestAnimationFrame(draw);
  if (!root.isConnected) return;
  clip.draw(now);
  pictures.compare();
});

// What a key does here, or nothing if it is left to Label Studio.
function actionOf(event) {
  const key = typedKey(event);
  if (event.altKey) return null;
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter" && typing.isUnresolved) return () => typing.chooseNumber();
    if (event.key === "Enter" && studio.isSaved) return () => review.confirm();
    return key === "z" ? () => (typing.reset(), review.undo()) : null;
  }
  const clear = () => (root.querySelector(".ts-large") ? enlarge(null) : (typing.reset(), review.first && studio.select(review.first)));
  const named = {
    " ": () => clip.pause(!clip.isPaused),
    ArrowLeft: () => clip.step(-1),
    ArrowRight: () => clip.step(1),
    Escape: clear,
    Backspace: clear,
  };
  return named[event.key] ?? (key && (() => typing.press(key, event.timeStamp)));
}

function onKey(event) {
  const isHelped = mount?.isConnected && document.documentElement.classList.contains("ts-helped");
  const isElsewhere = event.target.closest?.("input, textarea, select, [contenteditable], [role=dialog]");
  const act = isHelped && !isElsewhere && actionOf(event);
  if (!act) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!event.repeat || event.key.startsWith("Arrow")) act();
}

window.addEventListener("keydown", onKey, true);
document.addEventListener("click", (event) => {
  if (!event.isTrusted) return;
  if (event.target.closest(".ts-candidate .ts-caption, .ts-card")) typing.reset();
  enlarge(event.target.closest(".ts-helper :is(.ts-view, .ts-pane):not(.ts-large)"));
});
